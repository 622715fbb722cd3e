// Resolves the shared libraries that a linked file needs in the dynamic loader's search order, without loading them.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace cuda_arch {

using Paths = std::vector<std::string>;

struct NeededLibrary {
  std::string path;
  int needed_by;  ///< The index in `NeededLibraries::found` of its dependent, or -1 for a direct dependency.
};

struct NeededLibraries {
  std::vector<NeededLibrary> found;  ///< The direct and transitive dependencies.
  /// The names of the direct dependencies that were not found, separated by commas. DLLs and the driver are omitted,
  /// because system DLLs and the driver are expected to be missing.
  std::string missing;
};

using IsExcluded = std::function<bool(const std::string& path)>;
/// `link_directories` is the linker's search path. A library for which `is_excluded` returns true is omitted, and its
/// dependencies are not followed.
NeededLibraries find_needed_libraries(const std::string& path, const Paths& link_directories,
                                      const IsExcluded& is_excluded);

}  // namespace cuda_arch
