#pragma once

#include "probe/base/text.h"

namespace cuda_arch {

/// Returns the contents of a text file, or of standard input if `path` is `-`. Throws `Error` if the file is
/// unreadable, contains a NUL byte or exceeds 256 MiB.
std::string read_text_file(const std::string& path);

bool is_absolute(std::string_view path);
/// Returns "x.so" for "lib/x.so".
std::string_view get_base_name(std::string_view path);
/// Returns "lib" for "lib/x.so", and "." for "x.so".
std::string get_parent_directory(std::string_view path);

/// Whether `name` ends in .dll or .so, or in .so and a version: "libz.so.1.3", but not "my.solver.cu".
bool is_shared_library_name(std::string_view name);

/// Returns the value of an environment variable, or an empty string if the variable is not set.
std::string get_environment(const char* name);
/// Returns the path of the first executable `name` in the directories of PATH, or an empty string.
std::string find_on_path(std::string_view name);

}  // namespace cuda_arch
