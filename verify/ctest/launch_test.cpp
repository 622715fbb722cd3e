// cuda_arch.launch and cuda_arch.launch_ptx: run a kernel that was built with the plan on each GPU.

#include "verify/compatibility/checker.h"
#include "verify/ctest/test_machine.h"

namespace cuda_arch {
namespace {

ArchSet filter_ptx_targets(const ArchSet& images) {
  ArchSet ptx;
  for (const ArchTarget image : images) {
    if (image.kind == ImageKind::Ptx) insert_target(ptx, image);
  }
  return ptx;
}

}  // namespace

TestResult test_launch(const BuiltTarget& built, Launch launch) {
  const bool force_ptx = launch == Launch::FromPtx;
  if (built.files.empty()) return skip_test({"the project uses no CUDA compiler, so no kernel was built."});
  const Plan& plan = built.plan;
  const std::string& executable = built.files.at(0);
  const Binary binary = read_binary_file(executable);
  const ArchSet built_images = CompatibilityChecker(binary, nullptr).collect_targets();
  const ArchSet images = force_ptx ? filter_ptx_targets(built_images) : built_images;
  if (force_ptx && images.empty()) return skip_test({"the plan has no PTX."});
  const Detection detection = detect_visible_gpus(built);
  if (detection.gpus.empty()) return report_no_gpu(built, detection.problem);

  const std::string mismatch = force_ptx ? std::string() : explain_machine_mismatch(built, detection.gpus, images);
  bool passed = check_unreadable_gpu(built, detection) && mismatch.empty();
  bool launched = false;
  set_environment("CUDA_FORCE_PTX_JIT", force_ptx ? "1" : nullptr);
  if (force_ptx) set_environment("CUDA_DISABLE_PTX_JIT", nullptr);
  for (const Gpu& gpu : detection.gpus) {
    // If the test fails anyway, an incompatible GPU is tried too, so that the report includes the driver's error.
    if (!can_run_images(images, gpu, plan.toolkit) && mismatch.empty()) {
      print_line({"GPU ", gpu.ordinal, ", ", describe_gpu(gpu), " with ", describe_driver(gpu.driver),
                  ", is skipped: it cannot run ", format_cmake_targets(images), " from CUDA ",
                  format_toolkit_version(plan.toolkit), "."});
      continue;
    }
    launched = true;
    if (report_device_result(gpu,
                             run_program({executable.c_str(), str_cat({gpu.ordinal}).c_str()}, kDeviceTimeoutSeconds)))
      continue;
    if (mismatch.empty()) {
      print_line({"  The build contains ", format_cmake_targets(images), " (CUDA ",
                  format_toolkit_version(plan.toolkit), "), which is compatible with this GPU and ",
                  describe_driver(gpu.driver),
                  ".\n  Check the machine: nvidia-smi, the GPU's free memory and compute mode, and the ",
                  "driver's libraries."});
    }
    passed = false;
  }
  if (!mismatch.empty()) print_line({mismatch});
  if (!passed) return kFailed;
  if (launched) return kPassed;
  return force_ptx ? skip_test({"the planned PTX is compatible with no GPU and driver of this machine."})
                   : skip_test({"this build is for other GPUs: ", format_gpus(plan.gpus), "."});
}

}  // namespace cuda_arch
