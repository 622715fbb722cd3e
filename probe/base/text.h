// String utilities. At configure time, <sstream> and <regex> would each take longer to compile than the probe's logic.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace cuda_arch {

/// One argument of `str_cat`: a string or an integer. The string is referenced, not copied.
struct StrCatArg {
  StrCatArg(const char* value) : text(value) {}
  StrCatArg(const std::string& value) : text(value) {}
  StrCatArg(std::string_view value) : text(value) {}
  StrCatArg(int value) : number(value), is_number(true) {}
  StrCatArg(unsigned long value) : number(static_cast<long long>(value)), is_number(true) {}
  StrCatArg(unsigned long long value) : number(static_cast<long long>(value)), is_number(true) {}
  StrCatArg(unsigned value) : number(value), is_number(true) {}

  std::string_view text;
  long long number = 0;
  bool is_number = false;
};
using StrCatArgs = std::initializer_list<StrCatArg>;

std::string str_cat(StrCatArgs pieces);
void str_append(std::string& out, StrCatArgs pieces);
/// Appends one item to `list`, preceded by `separator` unless `list` is empty. A braced list selects the first
/// overload.
void append_list_item(std::string& list, std::string_view separator, StrCatArgs pieces);
void append_list_item(std::string& list, std::string_view separator, std::string_view item);

/// Removes whitespace (a byte-order mark and no-break spaces too) from both ends.
std::string_view trim_whitespace(std::string_view text);
/// Removes whitespace and quotes from both ends.
std::string_view strip_quotes(std::string_view text);
std::string to_lower(std::string_view text);
bool contains(std::string_view text, std::string_view substring);
bool starts_with(std::string_view text, std::string_view prefix);
bool ends_with(std::string_view text, std::string_view suffix);
/// Both return false, and leave `text` unchanged, if `text` lacks the prefix or suffix.
bool remove_prefix(std::string_view& text, std::string_view prefix);
bool remove_suffix(std::string_view& text, std::string_view suffix);
/// Whether `token` is one of the space-separated `tokens`.
bool is_one_of(std::string_view token, std::string_view tokens);
/// Returns the text before the first character of `rest` that is in `separators`, and advances `rest` past that
/// character. Consumes all of `rest` if there is no separator.
std::string_view consume_token(std::string_view& rest, std::string_view separators);
/// Returns the first line of `rest`, and advances `rest` past the LF, CRLF or CR that terminates the line.
std::string_view consume_line(std::string_view& rest);

bool is_digit(char c);
bool is_letter(char c);
/// Parses one to nine decimal digits. Returns -1 for any other text.
int parse_int(std::string_view digits);
/// Replaces each non-ASCII control character (C1, bidirectional formatting, line separator) with `\uXXXX`, and each
/// byte that is not valid UTF-8 with `\xXX`. ASCII is unchanged, so valid JSON stays valid and keeps its value.
std::string escape_unicode_controls(std::string_view text);
/// Returns the first 1024 bytes of `text` with every control character escaped (whitespace becomes a space). The result
/// is safe on a terminal and in one field of a record.
std::string sanitize_for_terminal(std::string_view text);

}  // namespace cuda_arch
