#include "probe/base/error.h"

#include <cstdio>

namespace cuda_arch {

Error::Error(ExitCode code, std::string_view text) : exit_code(code), message(str_cat({text})) {}

const char* Error::what() const noexcept { return message.c_str(); }

std::string format_error_detail(const ErrorDetail& detail) { return str_cat({detail.cause, "\n  ", detail.fix}); }

void throw_error(ExitCode exit_code, std::string_view message) { throw Error(exit_code, message); }
void throw_error(ExitCode exit_code, StrCatArgs message) { throw Error(exit_code, str_cat(message)); }

int run_main(int (*body)(int, char**), int argc, char** argv) {
  try {
    return body(argc, argv);
  } catch (const Error& error) {
    std::fprintf(stderr, "%s\n", escape_unicode_controls(error.message).c_str());
    return static_cast<int>(error.exit_code);
  }
}

}  // namespace cuda_arch
