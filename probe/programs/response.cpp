#include "probe/programs/response.h"

#include <cstdio>

namespace cuda_arch {

void print_response(std::string_view key, std::string_view value) {
  std::string line = str_cat({"set(${prefix}_", key, " \""});
  for (const char c : value) {
    if (c == '"' || c == '\\' || c == '$' || c == '@' || c == '\n') line += '\\';
    line += c == '\n' ? 'n' : c;
  }
  std::printf("%s\" PARENT_SCOPE)\n", line.c_str());
}

}  // namespace cuda_arch
