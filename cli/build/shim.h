// The mode in which the loader hook starts cuda-arch instead of nvcc, clang, a compiler cache or a linker.
#pragma once

namespace cuda_arch {

bool is_shim_invocation(int argc, char** argv);
/// Returns the exit code.
int run_shim(int argc, char** argv);

}  // namespace cuda_arch
