#include <cstdio>
#include <exception>
#include <new>

#include "cli/build/shim.h"
#include "cli/commands/command_line.h"
#include "probe/base/error.h"
#include "probe/detect/gpu_detection.h"

int main(int argc, char** argv) {
  cuda_arch::handle_driver_query(argc, argv);
  try {
    const int exit_code = cuda_arch::run_main(
        cuda_arch::is_shim_invocation(argc, argv) ? cuda_arch::run_shim : cuda_arch::dispatch_command, argc, argv);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return exit_code;
    std::perror("Cannot write the result");
  } catch (const std::bad_alloc&) {
    std::fputs("cuda-arch: out of memory.\n  Free memory, raise the memory limit, or check fewer files in one run.\n",
               stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cuda-arch stopped: %s\n", cuda_arch::sanitize_for_terminal(error.what()).c_str());
  }
  return static_cast<int>(cuda_arch::ExitCode::BadInput);
}
