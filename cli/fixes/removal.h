// The only code that prints a removal. It names a path only after it has verified, from the files on disk, that a build
// generated it. Every function returns an empty string if nothing is verified.
#pragma once

#include <filesystem>

namespace cuda_arch {

/// Returns the command that removes the outputs of the Torch extension build that generated `file`.
std::string get_torch_extension_removal(const std::filesystem::path& file);
/// Returns the command that removes the binaries that setuptools would reuse when it builds `project_directory` again.
std::string get_setuptools_removal(const std::filesystem::path& project_directory);

}  // namespace cuda_arch
