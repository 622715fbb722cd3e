// Finds the files of a build that no shim recorded.
#pragma once

#include "cli/build/session.h"

namespace cuda_arch {

/// Returns the binaries and wheels that were written without a shim, and the binaries that the build tool considered up
/// to date.
Strings discover_outputs(const BuildRequest& request, const SessionRecords& records);
/// Returns the shared libraries that the linked files depend on, excluding `checked_outputs`.
Strings find_external_libraries(const SessionRecords& records, const std::vector<BuildOutput>& checked_outputs);

/// Removes the outputs that a linked file accounts for: its copy in a wheel, and an existing static library that is one
/// of its inputs. The linker takes only the members that it needs from such a library.
void remove_redundant_outputs(std::vector<BuildOutput>& outputs, const BuildRequest& request);
/// Removes the outputs whose file name, path or parent directory matches the glob `pattern`, and returns their count.
size_t remove_ignored_outputs(std::vector<BuildOutput>& outputs, const std::string& pattern,
                              const BuildRequest& request);

}  // namespace cuda_arch
