// Results go to standard output. Notes, errors and progress go to standard error.
#pragma once

#include <cstdio>

#include "cli/util/formatters.h"
#include "probe/base/file.h"

namespace cuda_arch {

/// Writes `text` to standard output, with Unicode control characters escaped. A write error only sets `ferror(stdout)`.
void print_output(std::string_view text);
/// Writes `lines` to standard error in the same way, and adds a missing final newline. Empty `lines` print nothing.
void print_note(std::string_view lines);

bool is_terminal(std::FILE* stream);
/// Whether `stream` is a terminal and NO_COLOR is unset or empty.
bool should_use_color(std::FILE* stream);

}  // namespace cuda_arch
