#include "probe/base/text.h"

#include <cstdio>

namespace cuda_arch {

void str_append(std::string& out, StrCatArgs pieces) {
  for (const StrCatArg& piece : pieces) {
    char digits[24];
    if (piece.is_number) {
      out.append(digits, std::snprintf(digits, sizeof digits, "%lld", piece.number));
    } else {
      out.append(piece.text.data(), piece.text.size());
    }
  }
}

std::string str_cat(StrCatArgs pieces) {
  std::string out;
  str_append(out, pieces);
  return out;
}

void append_list_item(std::string& list, std::string_view separator, StrCatArgs pieces) {
  if (!list.empty()) str_append(list, {separator});
  str_append(list, pieces);
}

void append_list_item(std::string& list, std::string_view separator, std::string_view item) {
  append_list_item(list, separator, StrCatArgs{item});
}

std::string_view trim_whitespace(std::string_view text) {
  const char* begin = text.data();
  const char* end = begin + text.size();
  while (begin != end && (*begin == ' ' || (*begin >= '\t' && *begin <= '\r'))) ++begin;
  while (begin != end && (end[-1] == ' ' || (end[-1] >= '\t' && end[-1] <= '\r'))) --end;
  std::string_view trimmed(begin, end - begin);
  if (begin == end || ((*begin | end[-1]) & 0x80) == 0) return trimmed;
  remove_prefix(trimmed, "\xEF\xBB\xBF");
  while (remove_prefix(trimmed, "\xC2\xA0") || remove_suffix(trimmed, "\xC2\xA0") || remove_prefix(trimmed, " ") ||
         remove_suffix(trimmed, " ")) {
  }
  return trimmed;
}

std::string_view strip_quotes(std::string_view text) {
  text = trim_whitespace(text);
  while (remove_prefix(text, "\"") || remove_prefix(text, "'") || remove_suffix(text, "\"") ||
         remove_suffix(text, "'")) {
    text = trim_whitespace(text);
  }
  return text;
}

std::string to_lower(std::string_view text) {
  std::string out = str_cat({text});
  for (char* c = out.data(); *c != '\0'; ++c) {
    if (*c >= 'A' && *c <= 'Z') *c = static_cast<char>(*c - 'A' + 'a');
  }
  return out;
}

bool contains(std::string_view text, std::string_view substring) {
  return text.find(substring) != std::string_view::npos;
}
bool starts_with(std::string_view text, std::string_view prefix) { return text.substr(0, prefix.size()) == prefix; }
bool ends_with(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!starts_with(text, prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  if (!ends_with(text, suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

bool is_one_of(std::string_view token, std::string_view tokens) {
  if (!contains(tokens, token)) return false;
  while (!tokens.empty()) {
    if (consume_token(tokens, " ") == token) return true;
  }
  return false;
}

std::string_view consume_token(std::string_view& rest, std::string_view separators) {
  const char* const begin = rest.data();
  const char* const end = begin + rest.size();
  const char* const separators_begin = separators.data();
  const char* const separators_end = separators_begin + separators.size();
  for (const char* cursor = begin; cursor != end; ++cursor) {
    for (const char* separator = separators_begin; separator != separators_end; ++separator) {
      if (*cursor != *separator) continue;
      rest = std::string_view(cursor + 1, end - cursor - 1);
      return {begin, static_cast<size_t>(cursor - begin)};
    }
  }
  rest.remove_prefix(rest.size());
  return {begin, static_cast<size_t>(end - begin)};
}

std::string_view consume_line(std::string_view& rest) {
  const std::string_view line = consume_token(rest, "\r\n");
  if (!rest.empty() && *(line.data() + line.size()) == '\r') remove_prefix(rest, "\n");
  return line;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

int parse_int(std::string_view digits) {
  if (digits.empty() || digits.size() > 9) return -1;
  int value = 0;
  for (const char c : digits) {
    if (!is_digit(c)) return -1;
    value = value * 10 + (c - '0');
  }
  return value;
}

namespace {

// Returns the length of the UTF-8 sequence at the start of `text`, or 0 if it is invalid.
size_t decode_utf8(std::string_view text, unsigned& code_point) {
  const auto lead = static_cast<unsigned char>(text[0]);
  code_point = lead;
  if (lead < 0x80) return 1;
  const size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  code_point = lead & (0x7F >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xC0) != 0x80) return 0;
    code_point = code_point << 6 | (text[i] & 0x3F);
  }
  const bool is_overlong = code_point < (length == 4 ? 0x10000U : length == 3 ? 0x800U : 0x80U);
  const bool is_surrogate = code_point >= 0xD800 && code_point <= 0xDFFF;
  return is_overlong || is_surrogate || code_point > 0x10FFFF ? 0 : length;
}

bool is_unicode_control(unsigned code_point) {
  return (code_point >= 0x80 && code_point <= 0x9F) || code_point == 0x61C || code_point == 0x200E ||
         code_point == 0x200F || (code_point >= 0x2028 && code_point <= 0x202E) ||
         (code_point >= 0x2066 && code_point <= 0x2069);
}

void append_escape(std::string& out, const char* format, unsigned value) {
  char escape[8];
  out.append(escape, std::snprintf(escape, sizeof escape, format, value));
}

}  // namespace

std::string escape_unicode_controls(std::string_view text) {
  std::string out;
  size_t copied = 0;
  const char* const data = text.data();
  for (size_t index = 0, size = text.size(); index < size;) {
    unsigned code_point = 0;
    const size_t length = (data[index] & 0x80) == 0 ? 1 : decode_utf8(text.substr(index), code_point);
    if (length != 0 && !is_unicode_control(code_point)) {
      index += length;
      continue;
    }
    out.append(data + copied, index - copied);
    append_escape(out, length == 0 ? "\\x%02x" : "\\u%04x", length == 0 ? data[index] & 0xFF : code_point);
    index += length == 0 ? 1 : length;
    copied = index;
  }
  str_append(out, {text.substr(copied)});
  return out;
}

std::string sanitize_for_terminal(std::string_view text) {
  constexpr size_t kMaxTextBytes = 1024;
  std::string out;
  for (const char c : text.substr(0, kMaxTextBytes)) {
    if (c >= '\t' && c <= '\r') {
      out += ' ';
    } else if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') {
      append_escape(out, "\\x%02x", c);
    } else {
      out += c;
    }
  }
  if (text.size() > kMaxTextBytes) out += "...";
  return escape_unicode_controls(out);
}

}  // namespace cuda_arch
