#include "cli/distributions/python_environment.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "probe/base/file.h"

namespace cuda_arch {
namespace {

namespace fs = std::filesystem;

std::string read_first_token(const fs::path& path) {
  std::string token;
  std::ifstream(path) >> token;
  return token;
}

bool is_existing_directory(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

// pyenv's python3 is a script that selects a version by PYENV_VERSION, the nearest .python-version, or `root`/version.
fs::path find_pyenv_prefix(const fs::path& root) {
  std::string version = get_environment("PYENV_VERSION");
  std::error_code ignored;
  for (fs::path directory = fs::current_path(ignored); version.empty() && directory.has_relative_path();
       directory = directory.parent_path()) {
    version = read_first_token(directory / ".python-version");
  }
  if (version.empty()) version = read_first_token(root / "version");
  return version.empty() || version == "system" ? "/usr" : root / "versions" / version.substr(0, version.find(':'));
}

}  // namespace

std::vector<std::string> find_python_directories() {
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (!get_environment(variable).empty()) return {get_environment(variable)};
  }
  fs::path prefix = fs::path(find_on_path("python3")).parent_path().parent_path();
  if (prefix.empty()) return {};
  if (is_existing_directory(prefix / "shims") && is_existing_directory(prefix / "versions"))
    prefix = find_pyenv_prefix(prefix);
  if (is_existing_directory(prefix / "conda-meta")) return {prefix.string()};
  std::vector<fs::path> prefixes{prefix};
  if (std::error_code ignored; !fs::exists(prefix / "pyvenv.cfg", ignored)) {
    prefixes.emplace_back(get_environment("HOME") + "/.local");
    if (prefix == "/usr" || prefix == "/") prefixes.emplace_back("/usr/local");
  }
  std::vector<std::string> directories;
  for (const fs::path& root : prefixes) {
    std::error_code error;
    for (fs::directory_iterator entry(root / "lib", error), end; !error && entry != end; entry.increment(error)) {
      for (const char* name : {"site-packages", "dist-packages"}) {
        if (entry->path().filename().native().starts_with("python") && is_existing_directory(entry->path() / name))
          directories.push_back((entry->path() / name).string());
      }
    }
  }
  std::ranges::sort(directories);
  return directories;
}

std::string find_torch_extension_cache() {
  std::string directory = get_environment("TORCH_EXTENSIONS_DIR");
  const std::string cache = get_environment("XDG_CACHE_HOME");
  if (directory.empty())
    directory = (cache.empty() ? get_environment("HOME") + "/.cache" : cache) + "/torch_extensions";
  return is_existing_directory(directory) ? directory : "";
}

}  // namespace cuda_arch
