// Locates the installed Python distributions without running Python.
#pragma once

#include <string>
#include <vector>

namespace cuda_arch {

/// Returns the directory of the active virtual or conda environment, or else the site directories of python3 on PATH.
std::vector<std::string> find_python_directories();
/// Returns the directory of PyTorch's JIT-compiled extensions, or an empty string if it does not exist.
std::string find_torch_extension_cache();

}  // namespace cuda_arch
