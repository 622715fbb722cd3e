#pragma once

#include <exception>

#include "probe/base/text.h"

namespace cuda_arch {

/// The category of an error. The value is the exit code of the process.
enum class ExitCode { Incompatible = 1, BadInput = 2 };

struct Error : std::exception {
  Error(ExitCode code, std::string_view text);
  const char* what() const noexcept override;

  ExitCode exit_code;
  std::string message;  ///< The cause, then the suggested fix on indented lines.
};

/// The two parts of an error message, for a caller that extends the cause or replaces the fix.
struct ErrorDetail {
  std::string cause;
  std::string fix;
};
/// Returns the cause, then the fix on an indented line.
std::string format_error_detail(const ErrorDetail& detail);

/// Both overloads throw `Error`. A braced list always selects the second.
[[noreturn]] void throw_error(ExitCode exit_code, std::string_view message);
[[noreturn]] void throw_error(ExitCode exit_code, StrCatArgs message);

/// Returns the result of `body`. If `body` throws `Error`, prints the message to standard error and returns its exit
/// code.
int run_main(int (*body)(int, char**), int argc, char** argv);

}  // namespace cuda_arch
