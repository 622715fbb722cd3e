#include "verify/link/link_line.h"

#include "probe/base/system.h"
#include "probe/base/text.h"
#include "verify/formats/reader.h"

namespace cuda_arch {
namespace {

// Returns "" if the file is missing, too large or binary.
std::string read_argument_file(const std::string& path) {
  constexpr long long kMaxFileBytes = 256 << 20;
  const long long size = get_file_size(path.c_str());
  if (size <= 0 || size > kMaxFileBytes) return {};
  const std::string text = Reader::from_file(path).read_at_most(0, kMaxFileBytes);
  return text.find('\0') == std::string::npos ? text : std::string();
}

std::string unquote_argument(std::string_view quoted, bool has_escapes) {
  std::string argument;
  for (size_t i = 0; i < quoted.size(); ++i) {
    if (quoted[i] == '"') continue;
    if (has_escapes && quoted[i] == '\\' && i + 1 < quoted.size()) ++i;
    argument += quoted[i];
  }
  return argument;
}

void append_expanded_argument(std::vector<std::string>& expanded, std::string_view argument, bool is_in_response_file) {
  if (remove_prefix(argument, "-Wl,")) {
    while (!argument.empty()) append_expanded_argument(expanded, consume_token(argument, ","), is_in_response_file);
  } else if (!is_in_response_file && remove_prefix(argument, "@")) {
    for (const std::string& quoted : split_quoted_arguments(read_argument_file(std::string(argument)))) {
      // The backslashes in a Windows path such as C:\lib\x.lib are not escapes.
      append_expanded_argument(expanded, unquote_argument(quoted, !contains(quoted, ":\\")), true);
    }
  } else if (!argument.empty()) {
    expanded.emplace_back(argument);
  }
}

}  // namespace

std::vector<std::string> split_quoted_arguments(std::string_view text) {
  std::vector<std::string> arguments;
  bool is_in_argument = false;
  bool is_in_quotes = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool is_separator = !is_in_quotes && (c == ' ' || (c >= '\t' && c <= '\r'));
    if (!is_separator && !is_in_argument) arguments.emplace_back();
    is_in_argument = !is_separator;
    if (c == '"') is_in_quotes = !is_in_quotes;
    if (!is_separator) arguments.back() += c;
    if (c == '\\' && i + 1 < text.size()) arguments.back() += text[++i];
  }
  return arguments;
}

std::vector<std::string> split_response_file(std::string_view text) {
  std::vector<std::string> arguments = split_quoted_arguments(text);
  for (std::string& argument : arguments) argument = unquote_argument(argument, true);
  return arguments;
}

std::vector<std::string> expand_link_arguments(const std::vector<std::string>& arguments) {
  std::vector<std::string> expanded;
  for (const std::string& argument : arguments) append_expanded_argument(expanded, argument, false);
  return expanded;
}

std::vector<std::string> read_linker_script(const std::string& path) {
  const std::string text = read_argument_file(path);
  std::vector<std::string> tokens;
  for (std::string_view rest = text; !rest.empty();) {
    const char* separators = remove_prefix(rest, "\"") ? "\"" : " \t\r\n(),";
    const std::string_view token = consume_token(rest, separators);
    if (!token.empty()) tokens.emplace_back(token);
  }
  return tokens;
}

LinkLine parse_link_line(const std::vector<std::string>& arguments) {
  const std::vector<std::string> expanded = expand_link_arguments(arguments);
  LinkLine line;
  for (size_t i = 0; i < expanded.size(); ++i) {
    std::string_view argument = expanded[i];
    // Returns the value that is attached to an option, or else consumes the next argument.
    const auto consume_value = [&](std::string_view attached) {
      return attached.empty() && i + 1 < expanded.size() ? std::string_view(expanded[++i]) : attached;
    };
    if (is_one_of(argument, "-o --output")) {
      line.output = consume_value({});
    } else if (remove_prefix(argument, "--output=")) {
      line.output = argument;
    } else if (remove_prefix(argument, "/LIBPATH:") || remove_prefix(argument, "-LIBPATH:") ||
               remove_prefix(argument, "-L")) {
      const std::string_view directory = strip_quotes(consume_value(argument));
      if (!directory.empty()) line.directories.emplace_back(directory);
    } else if (remove_prefix(argument, "-l")) {
      const std::string_view name = consume_value(argument);
      if (!name.empty()) line.library_names.emplace_back(name);
    } else if (argument[0] != '-') {
      line.files.emplace_back(argument);
    }
  }
  return line;
}

}  // namespace cuda_arch
