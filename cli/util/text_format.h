#pragma once

#include <vector>

#include "cli/util/formatters.h"
#include "probe/cuda/architecture.h"

namespace cuda_arch {

using Strings = std::vector<std::string>;

constexpr size_t kScreenWidth = 120;

/// Quotes `text` as one argument of a POSIX shell. The shell recovers every byte, and none reaches a terminal as a
/// control character.
std::string quote_shell_argument(std::string_view text);
/// Returns "7.5 to 9.0, 12.0". `capabilities` must be in ascending order. Those of Jetson modules are omitted.
std::string format_capability_ranges(const std::vector<ComputeCapability>& capabilities);
/// Wraps `text` at `kScreenWidth` columns. The first line is indented by `indent` spaces, and later lines by two more.
/// Text past `max_line_count` lines is replaced by "...".
std::string wrap_text(std::string_view text, size_t indent, size_t max_line_count = std::string_view::npos);
std::string pad_right(std::string_view text, size_t width);
/// Returns "1 file" or "2 files".
std::string format_count(size_t count, std::string_view noun);

}  // namespace cuda_arch
