#include "probe/base/file.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "probe/base/error.h"
#include "probe/base/system.h"

namespace cuda_arch {

std::string read_text_file(const std::string& path) {
  constexpr size_t kMaxFileBytes = size_t{256} << 20;
  std::FILE* file = path == "-" ? stdin : open_file(path.c_str(), "rb");
  std::string text;
  const char* cause = file == nullptr ? std::strerror(errno) : nullptr;
  const char* fix = "Check the path and its permissions.";
  while (cause == nullptr && std::feof(file) == 0) {
    char buffer[65536];
    const size_t size = std::fread(buffer, 1, sizeof buffer, file);
    text.append(buffer, size);
    if (std::ferror(file) != 0) {
      cause = std::strerror(errno);
    } else if (std::memchr(buffer, 0, size) != nullptr) {
      cause = "the file is UTF-16 or binary";
      fix = "Save it as UTF-8 text (in a spreadsheet: CSV UTF-8; in PowerShell: | Out-File -Encoding utf8).";
    } else if (text.size() > kMaxFileBytes) {
      cause = "the file is larger than 256 MiB";
      fix = "Check the path, or split the file.";
    }
  }
  if (file != nullptr && file != stdin) std::fclose(file);
  if (cause != nullptr)
    throw_error(ExitCode::BadInput, {"Cannot read ", sanitize_for_terminal(path), ": ", cause, ".\n  ", fix});
  return text;
}

bool is_absolute(std::string_view path) {
  return starts_with(path, "/") || starts_with(path, "\\") || path.find(':') == 1;
}

std::string_view get_base_name(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

std::string get_parent_directory(std::string_view path) {
  const size_t slash = path.find_last_of("/\\");
  return str_cat({slash == std::string_view::npos ? "." : path.substr(0, slash)});
}

bool is_shared_library_name(std::string_view name) {
  const size_t suffix = name.rfind(".so.");
  const bool is_versioned = suffix != std::string_view::npos && suffix + 4 < name.size() && is_digit(name[suffix + 4]);
  return is_versioned || ends_with(name, ".so") || ends_with(name, ".dll");
}

std::string get_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string find_on_path(std::string_view name) {
  const std::string directories = get_environment("PATH");
  for (std::string_view rest = directories; !rest.empty();) {
    const std::string_view directory = consume_token(rest, kPathSeparator);
    std::string path = str_cat({directory.empty() ? "." : directory, "/", name});
    if (is_executable(path.c_str())) return path;
  }
  return {};
}

}  // namespace cuda_arch
