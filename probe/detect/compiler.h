// Finds a CUDA compiler and queries its targets.
#pragma once

#include "probe/cuda/toolkit.h"

namespace cuda_arch {

/// Returns the nvcc of CUDACXX, CUDA_HOME, PATH or /usr/local/cuda, in that order, or an empty string.
std::string find_nvcc();
/// Parses `nvcc --help`, the only fast query that includes the `a` and `f` targets. Throws `Error` on failure.
Toolkit query_nvcc(const std::string& nvcc);
/// Returns the targets that both `clang` and the toolkit's `ptxas` support. Throws `Error` if there are none.
Toolkit query_clang(const std::string& clang, const std::string& ptxas);

}  // namespace cuda_arch
