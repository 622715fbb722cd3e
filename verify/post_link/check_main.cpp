// cuda-arch-verify check-KEY TOP FILE-LIST NAME, for a project without tests. It omits the commands of
// verify/ctest/verify_main.cpp, so that such a project does not compile them.

#include "probe/base/error.h"
#include "verify/post_link/commands.h"

namespace cuda_arch {
namespace {

int run_link_check(int argc, char** argv) {
  if (argc != 5) throw_error(ExitCode::BadInput, {"This program is run by the build."});
  const ConfiguredTree tree(argv[2], argv[3]);
  return check_after_link(load_built_target(tree, argv[4]));
}

}  // namespace
}  // namespace cuda_arch

int main(int argc, char** argv) { return cuda_arch::run_main(cuda_arch::run_link_check, argc, argv); }
