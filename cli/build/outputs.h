// Checks the outputs of a build, and explains why a file was not built for the plan.
#pragma once

#include <filesystem>

#include "cli/build/nvcc_call.h"
#include "cli/scan/file_report.h"
#include "verify/link/link_line.h"

namespace cuda_arch {

using FileTime = std::filesystem::file_time_type;
/// Returns false if the file does not exist.
bool is_modified_since(const std::string& path, FileTime time);

/// Returns `FileFormat::Unknown` for anything but a readable regular file.
FileFormat detect_file_format(const std::string& path);
/// Whether `path` is a relocatable ELF file.
bool is_elf_object(const std::string& path);

/// Whether `path` is an object file or a static library.
bool is_static_input(const std::string& path);

/// Returns the canonical path, by which all processes of a build identify a file.
inline std::string get_real_path(const std::string& path) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
}

struct BuildOutput : CheckedFile {
  std::string path;
  /// Why `cause_path` does not match the plan, then the fix. It applies only if this build did not compile that file.
  /// Empty if the file was written during the build, because that cause depends on the compiler calls that were seen.
  std::string cause;
  /// The link input that makes this file fail, if any. Equal to `path` for a file that no shim recorded.
  std::string cause_path;
  bool is_dependency = false;  ///< A third-party shared library that an output depends on.
  bool is_linked = false;      ///< An executable or a shared library.
  std::string wheel_member{};  ///< The path inside its wheel. Empty for any other file.
  Strings input_names{};  ///< The file names of the inputs of the call that wrote it, if a shim recorded that call.
};

/// Returns the files among `paths` that contain GPU code, and each stale object that makes one of them `partial`.
/// `inputs` are the files that `paths` were linked from.
std::vector<BuildOutput> check_written_files(const Strings& paths, const Strings& inputs, const Gpus& gpus,
                                             FileTime start_time);
/// Returns the shared libraries that `path` depends on. `link_line` provides the search directories.
Strings find_output_dependencies(const std::string& path, const LinkLine& link_line);
/// Returns the `libraries` that fail on a detected or named GPU. An architecture-specific library is optional.
std::vector<BuildOutput> check_needed_libraries(const Strings& libraries, const Gpus& gpus);
/// Checks files, directories and archives that no shim recorded. Appends the files with errors to `unreadable`.
std::vector<BuildOutput> check_discovered_files(const Strings& paths, const Gpus& gpus, FileTime start_time,
                                                FileReports& unreadable);

}  // namespace cuda_arch
