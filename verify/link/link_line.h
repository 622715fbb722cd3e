// The parser for linker command lines, response files and linker scripts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cuda_arch {

/// Splits `text` at whitespace that is neither in double quotes nor escaped. The arguments keep their quotes and
/// escapes.
std::vector<std::string> split_quoted_arguments(std::string_view text);
/// Returns the arguments of `split_quoted_arguments` without their double quotes and escaping backslashes.
std::vector<std::string> split_response_file(std::string_view text);

/// Replaces `-Wl,a,b` with `a` and `b`, and `@file` with the arguments in that file. A file that is missing or binary
/// has no arguments, and a response file that another one names is not read.
std::vector<std::string> expand_link_arguments(const std::vector<std::string>& arguments);
/// Returns the tokens of the linker script at `path`: "INPUT" and "/lib/libx.so.1" for `INPUT(/lib/libx.so.1)`. Returns
/// an empty list if the file is missing or binary.
std::vector<std::string> read_linker_script(const std::string& path);

/// Each list is in command-line order.
struct LinkLine {
  std::string output;                      ///< The value of the last -o or --output. Empty if there is none.
  std::vector<std::string> directories;    ///< The values of -L and /LIBPATH:.
  std::vector<std::string> library_names;  ///< The values of -l: "m" for -lm, and ":libm.a" for -l:libm.a.
  /// The other arguments that do not start with `-`. They include the separate value of any other option, so a path
  /// here may not exist.
  std::vector<std::string> files;
};
/// Parses `expand_link_arguments(arguments)`. `arguments` does not include the linker's path.
LinkLine parse_link_line(const std::vector<std::string>& arguments);

}  // namespace cuda_arch
