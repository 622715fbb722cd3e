#include "cli/fixes/removal.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "cli/util/text_format.h"
#include "verify/formats/binary.h"

namespace cuda_arch {
namespace {

namespace fs = std::filesystem;
using PathSet = std::set<fs::path>;

// Returns every entry below `directory` except the subdirectories. Symbolic links are not followed. An unreadable
// `directory` is returned itself, so that it counts as content that no build generated.
PathSet list_files(const fs::path& directory) {
  PathSet files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(directory, error), end; !error && entry != end; entry.increment(error)) {
    if (std::error_code ignored; !fs::is_directory(entry->symlink_status(ignored))) files.insert(entry->path());
  }
  if (error) files.insert(directory);
  return files;
}

bool is_elf_file(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(fs::symlink_status(path, ignored))) return false;
  std::string header(kFormatDetectionBytes, '\0');
  std::ifstream(path, std::ios::binary).read(header.data(), kFormatDetectionBytes);
  return detect_format(header) == FileFormat::Elf;
}

// Whether `file` is Ninja's state, Torch's lock, or the dependency file of one of the `binaries`.
bool is_build_state(const fs::path& file, const PathSet& binaries) {
  return is_one_of(file.filename().native(), "build.ninja .ninja_log .ninja_deps lock") ||
         (file.extension() == ".d" && binaries.contains(fs::path(file).replace_extension()));
}

// Returns `directory` if `files`, its contents, are all generated. Otherwise returns only the `binaries`.
PathSet select_removed_paths(const fs::path& directory, const PathSet& files, const PathSet& binaries) {
  const auto is_generated = [&](const fs::path& file) {
    return binaries.contains(file) || is_build_state(file, binaries);
  };
  return !binaries.empty() && std::ranges::all_of(files, is_generated) ? PathSet{directory} : binaries;
}

std::string format_removal(const PathSet& paths) {
  if (paths.empty()) return {};
  std::error_code ignored;
  const auto is_directory = [&ignored](const fs::path& path) { return fs::is_directory(path, ignored); };
  std::string command = std::ranges::any_of(paths, is_directory) ? "rm -r" : "rm";
  for (const fs::path& path : paths) command += " " + quote_shell_argument(path.native());
  return command;
}

struct TorchExtensionBuild {
  std::string name;
  PathSet outputs;  ///< The outputs that are binaries directly inside the build directory.
};

// Reads the build.ninja that torch.utils.cpp_extension writes. Each of its build statements has one output.
TorchExtensionBuild read_torch_extension_build(const fs::path& directory) {
  TorchExtensionBuild build;
  if (std::error_code ignored; !fs::is_regular_file(directory / "build.ninja", ignored)) return build;
  std::ifstream manifest(directory / "build.ninja");
  for (std::string line; std::getline(manifest, line);) {
    constexpr std::string_view kNameDefinition = "-DTORCH_EXTENSION_NAME=";
    std::string_view rest = line;
    if (remove_prefix(rest, "build ")) {
      const fs::path output = (directory / consume_token(rest, ":")).lexically_normal();
      if (output.parent_path() == directory && is_elf_file(output)) build.outputs.insert(output);
    } else if (const size_t start = rest.find(kNameDefinition); start != std::string_view::npos) {
      rest.remove_prefix(start + kNameDefinition.size());
      build.name = consume_token(rest, " ");
    }
  }
  return build;
}

// Matches torch_extensions/py311_cu126/NAME/NAME.so, which only Torch creates.
bool has_default_cache_layout(const fs::path& file) {
  const fs::path versions = file.parent_path().parent_path();
  const std::string tag = versions.filename();
  return versions.parent_path().filename() == "torch_extensions" && tag.starts_with("py3") && tag.contains("_cu") &&
         file.filename().native() == file.parent_path().filename().native() + ".so";
}

// Matches temp.linux-x86_64-cpython-311, or lib.linux-aarch64-3.8 before setuptools 62.1.
bool is_setuptools_build_directory(const fs::directory_entry& entry) {
  const std::string file_name = entry.path().filename();
  std::string_view name = file_name;
  std::error_code ignored;
  if (!fs::is_directory(entry.symlink_status(ignored))) return false;
  if (!remove_prefix(name, "temp.linux-") && !remove_prefix(name, "lib.linux-")) return false;
  consume_token(name, "-");
  return name.starts_with("cpython-3") || name.starts_with("pypy3") || name.starts_with("3.");
}

}  // namespace

std::string get_torch_extension_removal(const fs::path& file) {
  std::error_code error;
  const fs::path resolved = fs::canonical(file, error);
  const fs::path directory = resolved.parent_path();
  if (error) return {};
  TorchExtensionBuild build = read_torch_extension_build(directory);
  if (build.name.empty() && has_default_cache_layout(resolved)) build = {directory.filename(), {resolved}};
  if (build.name.empty() || !build.outputs.contains(resolved)) return {};
  // A cache entry has the extension's name. Any other directory was chosen by the user, and is not removed.
  if (directory.filename() != build.name) return format_removal(build.outputs);
  return format_removal(select_removed_paths(directory, list_files(directory), build.outputs));
}

std::string get_setuptools_removal(const fs::path& project_directory) {
  if (!project_directory.is_absolute()) return {};
  PathSet paths;
  std::error_code error;
  for (fs::directory_iterator entry(project_directory / "build", error), end; !error && entry != end;
       entry.increment(error)) {
    if (!is_setuptools_build_directory(*entry)) continue;
    const PathSet files = list_files(entry->path());
    PathSet binaries;
    std::ranges::copy_if(files, std::inserter(binaries, binaries.end()), is_elf_file);
    paths.merge(select_removed_paths(entry->path(), files, binaries));
  }
  return format_removal(paths);
}

}  // namespace cuda_arch
