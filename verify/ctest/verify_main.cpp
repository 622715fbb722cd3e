// cuda-arch-verify COMMAND TOP FILE-LIST NAME [ARGS...]. TOP is the build tree. FILE-LIST names the output list of one
// configuration.
//   check-KEY                         the link check of the target NAME (cmake/detail/targets/check.cmake)
//   images, load, launch, launch_ptx  one test of the target NAME (cmake/detail/tests/)
//   list                              the tests to add; NAME is `everything` or `restricted`
//   book                              when CTest starts: allocates the GPUs for each cuda_arch_auto_gpu_test
//   gpu_test                          runs one such test; ARGS are its number, `--run-test` and its command
//   load-on                           a child process of `load`; ARGS are the device's ordinal, architecture and driver

#include "probe/base/error.h"
#include "probe/detect/gpu_detection.h"
#include "verify/ctest/gpu_test.h"

namespace cuda_arch {
namespace {

int run_verify_command(int argc, char** argv) {
  if (argc < 5) throw_error(ExitCode::BadInput, {"This program is run by the build and by CTest: ctest -L cuda_arch"});
  const std::string_view command = argv[1];
  const ConfiguredTree tree(argv[2], argv[3]);
  if (command == "list") {
    list_tests(tree, std::string_view(argv[4]) == "everything" ? Coverage::Everything : Coverage::RestrictedOnly);
    return kPassed;
  }
  const BuiltTarget built = load_built_target(tree, argv[4]);
  if (starts_with(command, "check")) return check_after_link(built);
  if (command == "images") return test_images(built);
  if (command == "load") return test_load(built);
  if (command == "launch") return test_launch(built, Launch::AsBuilt);
  if (command == "launch_ptx") return test_launch(built, Launch::FromPtx);
  if (command == "gpu_test" && argc > 7) return run_gpu_test(built, argv[5], argv + 7);
  if (command == "book") {
    allocate_gpus(built);
    return kPassed;
  }
  if (command != "load-on" || argc != 8)
    throw_error(ExitCode::BadInput, {"\"", sanitize_for_terminal(command), "\" is not a command."});
  Gpu gpu{{}, from_arch_number(parse_int(argv[6])), GpuOrigin::Detected, parse_driver(argv[7])};
  gpu.ordinal = parse_int(argv[5]);
  return load_on_device(built, gpu);
}

}  // namespace
}  // namespace cuda_arch

int main(int argc, char** argv) {
  cuda_arch::handle_driver_query(argc, argv);
  return cuda_arch::run_main(cuda_arch::run_verify_command, argc, argv);
}
