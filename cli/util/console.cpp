#include "cli/util/console.h"

#include <unistd.h>

#include <print>
#include <system_error>

namespace cuda_arch {
namespace {

void print_escaped(std::FILE* stream, std::string_view text, std::string_view terminator) {
  try {
    std::print(stream, "{}{}", escape_unicode_controls(text), terminator);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the stream's error indicator records it.
  }
}

}  // namespace

void print_output(std::string_view text) { print_escaped(stdout, text, ""); }

void print_note(std::string_view lines) {
  std::fflush(stdout);
  if (!lines.empty()) print_escaped(stderr, lines, lines.ends_with('\n') ? "" : "\n");
}

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0 && get_environment("TERM") != "dumb"; }

bool should_use_color(std::FILE* stream) { return is_terminal(stream) && get_environment("NO_COLOR").empty(); }

}  // namespace cuda_arch
