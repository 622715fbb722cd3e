#include "cli/util/text_format.h"

#include <algorithm>
#include <format>

namespace cuda_arch {

std::string quote_shell_argument(std::string_view text) {
  const auto is_shell_safe = [](char c) {
    return is_letter(c) || is_digit(c) || std::string_view("_-+=./:,@").contains(c);
  };
  if (!text.empty() && std::ranges::all_of(text, is_shell_safe)) return std::string(text);
  std::string quoted;
  const auto is_ascii_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
  if (std::ranges::none_of(text, is_ascii_control) && escape_unicode_controls(text) == text) {
    for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
    return "'" + quoted + "'";
  }
  // The escapes contain no quote, so a shell without $'...' sees one argument too, which names no file.
  for (const char c : text) {
    quoted += is_shell_safe(c) ? std::string(1, c) : std::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return "$'" + quoted + "'";
}

std::string format_capability_ranges(const std::vector<ComputeCapability>& capabilities) {
  std::vector<std::pair<ComputeCapability, ComputeCapability>> ranges;
  bool is_previous_included = false;
  for (const Architecture& architecture : kArchitectures) {
    if (is_jetson(architecture.cc)) continue;
    const bool is_included = std::ranges::binary_search(capabilities, architecture.cc, std::less());
    if (is_included && !is_previous_included) ranges.emplace_back(architecture.cc, architecture.cc);
    if (is_included) ranges.back().second = architecture.cc;
    is_previous_included = is_included;
  }
  std::string text;
  for (const auto& [first, last] : ranges)
    append_list_item(text, ", ", {first == last ? format_version(first) : std::format("{} to {}", first, last)});
  return text;
}

std::string wrap_text(std::string_view text, size_t indent, size_t max_line_count) {
  std::string lines;
  for (size_t line_index = 0; !text.empty(); ++line_index) {
    const size_t margin = line_index == 0 ? indent : indent + 2;
    const bool is_truncated = line_index + 1 == max_line_count && margin + text.size() > kScreenWidth;
    const size_t width = kScreenWidth - margin - (is_truncated ? 4 : 0);
    size_t size = text.size() <= width ? text.size() : text.rfind(' ', width);
    if (size == std::string_view::npos) size = std::min(text.find(' '), text.size());
    lines.append(margin, ' ').append(text.substr(0, size)).append(is_truncated ? " ...\n" : "\n");
    text = is_truncated ? std::string_view() : trim_whitespace(text.substr(size));
  }
  return lines;
}

std::string pad_right(std::string_view text, size_t width) {
  return std::string(text).append(width - std::min(width, text.size()), ' ');
}

std::string format_count(size_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace cuda_arch
