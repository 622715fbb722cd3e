#include "cli/fleet/lines.h"

#include <algorithm>

namespace cuda_arch {
namespace {

void append_normalized_line(std::string& output, std::string_view line) {
  const auto is_special_byte = [](char c) { return c == '\033' || c == '\xC2' || c == '\xE2' || c == '\xEF'; };
  while (!line.empty()) {
    const size_t literal_size = std::ranges::find_if(line, is_special_byte) - line.begin();
    output += line.substr(0, literal_size);
    line.remove_prefix(literal_size);
    if (remove_prefix(line, "\033[")) {
      const size_t final_byte_index = line.find_first_not_of("0123456789;?");
      line = final_byte_index == std::string_view::npos ? std::string_view() : line.substr(final_byte_index + 1);
    } else if (remove_prefix(line, "\xC2\xA0") || remove_prefix(line, "\xE2\x80\xAF")) {
      output += ' ';
    } else if (!line.empty() && !remove_prefix(line, "\xEF\xBB\xBF")) {
      output += line[0];
      line.remove_prefix(1);
    }
  }
}

}  // namespace

std::string normalize_terminal_text(std::string_view text) {
  std::string normalized;
  normalized.reserve(text.size() + 1);
  while (!text.empty()) {
    const std::string_view line = consume_line(text);
    const size_t colon = line.substr(0, 8).find(": ");
    const bool has_task_number =
        colon != std::string_view::npos && parse_int(trim_whitespace(line.substr(0, colon))) >= 0;
    append_normalized_line(normalized, has_task_number ? line.substr(colon + 2) : line);
    normalized += '\n';
  }
  return normalized;
}

FleetInput split_input(std::string_view text, const std::string& source) {
  FleetInput input{source, {}};
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = consume_line(text);
    const std::string_view content = trim_whitespace(line);
    // A spreadsheet's error values (#N/A, #REF!, #NAME?) are not comments.
    const bool is_comment = content.starts_with('#') && !content.starts_with("#N/A") &&
                            !content.substr(0, 8).contains('!') && !content.starts_with("#NAME?");
    if (!content.empty())
      input.lines.push_back({line, number, is_comment || content.starts_with("$ ") || content.starts_with("```")});
  }
  return input;
}

std::vector<std::string_view> split_whitespace(std::string_view line) {
  std::vector<std::string_view> tokens;
  while (!line.empty()) {
    if (const std::string_view token = consume_token(line, " \t|"); !token.empty()) tokens.push_back(token);
  }
  return tokens;
}

std::string_view find_labeled_value(std::string_view line, std::string_view label) {
  line = trim_whitespace(line);
  if (!remove_prefix(line, label)) return {};
  line = trim_whitespace(line);
  return remove_prefix(line, ":") ? trim_whitespace(line) : std::string_view();
}

std::optional<ComputeCapability> parse_capability_token(std::string_view text) {
  return parse_arch_spec(text).transform([](const ArchSpec& spec) { return spec.cc; });
}

}  // namespace cuda_arch
