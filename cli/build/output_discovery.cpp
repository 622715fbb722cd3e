#include "cli/build/output_discovery.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "cli/util/file_names.h"
#include "verify/formats/elf_file.h"

namespace cuda_arch {
namespace {

namespace fs = std::filesystem;

// Hidden directories and installed distributions contain no output of this build. The name ".." matches too.
bool is_excluded_directory(const fs::path& name) { return name.native().starts_with('.') || name == "site-packages"; }

// Whether `path` is below `directory`, and not in an excluded subdirectory.
bool is_project_path(const fs::path& path, const fs::path& directory) {
  return std::ranges::none_of(path.lexically_relative(directory).parent_path(), is_excluded_directory);
}

bool is_binary(const std::string& path) { return detect_file_format(path) != FileFormat::Unknown; }

// True for an object, a library or an executable. An intermediate cubin or PTX file from nvcc --keep is excluded,
// because it has only one architecture.
bool is_host_binary(const std::string& path) {
  constexpr uint64_t kMachineOffset = 18;
  const FileFormat format = detect_file_format(path);
  if (format != FileFormat::Elf) return format == FileFormat::Archive;
  const Reader file = Reader::from_file(path);
  return !file.contains_range(kMachineOffset, 2) || file.read_u16(kMachineOffset) != ElfFile::kCudaMachine;
}

void add_modified_files(const BuildRequest& request, std::set<std::string>& paths) {
  // The limit bounds the time for a build whose working directory is as large as a home directory.
  constexpr size_t kMaxEntryCount = 200'000;
  std::error_code error;
  size_t entry_count = 0;
  fs::recursive_directory_iterator entry(request.working_directory, fs::directory_options::skip_permission_denied,
                                         error);
  for (const fs::recursive_directory_iterator end; !error && entry != end && ++entry_count < kMaxEntryCount;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (is_excluded_directory(name)) entry.disable_recursion_pending();
    std::error_code ignored;
    if (has_text_extension(name) || entry->is_symlink(ignored) || !is_modified_since(entry->path(), request.start_time))
      continue;
    if (name.ends_with(".whl") || is_host_binary(entry->path())) paths.insert(entry->path());
  }
}

// A build tool also calls stat on the toolkit and on system libraries. Their paths are absolute, and outside the
// project.
void add_build_graph_files(const BuildRequest& request, const SessionRecords& records, std::set<std::string>& paths) {
  for (const auto& [directory, stat_path] : records.stat_calls) {
    const fs::path path = (fs::path(directory) / stat_path).lexically_normal();
    const bool is_in_project =
        !is_absolute(stat_path) || is_project_path(path, directory) || is_project_path(path, request.working_directory);
    std::error_code ignored;
    if (is_in_project && !is_below_directory(stat_path, "site-packages"))
      paths.insert(fs::canonical(fs::path(directory) / stat_path, ignored));
  }
}

// setuptools puts every file of build/lib.linux-x86_64-cpython-311 in the wheel, even if this build did not compile it.
std::set<std::string> find_wheel_directories(const SessionRecords& records) {
  std::set<std::string> directories;
  for (const BuildOutput& output : records.outputs) {
    const size_t start = output.path.rfind("/lib.linux-");
    if (start == std::string_view::npos || !fs::exists(output.path)) continue;
    directories.insert(output.path.substr(0, output.path.find('/', start + 1)));
  }
  return directories;
}

}  // namespace

Strings discover_outputs(const BuildRequest& request, const SessionRecords& records) {
  std::set<std::string> files;
  add_modified_files(request, files);
  add_build_graph_files(request, records, files);
  for (const UnwrappedCall& call : records.unwrapped_calls) files.insert_range(call.outputs);
  for (const BuildOutput& output : records.outputs) files.erase(output.path);
  const std::set<std::string> directories = find_wheel_directories(records);
  Strings paths(directories.begin(), directories.end());
  const auto is_checkable = [](const std::string& path) { return path.ends_with(".whl") || is_binary(path); };
  std::ranges::copy_if(files, std::back_inserter(paths), is_checkable);
  return paths;
}

void remove_redundant_outputs(std::vector<BuildOutput>& outputs, const BuildRequest& request) {
  std::error_code ignored;
  FileTime last_unrecorded_link_time = FileTime::min();
  Strings linked_paths;
  std::set<std::string> input_names;
  for (const BuildOutput& output : outputs) {
    if (!output.is_linked || !output.wheel_member.empty()) continue;
    linked_paths.push_back(output.path);
    input_names.insert_range(output.input_names);
    if (output.input_names.empty())
      last_unrecorded_link_time = std::max(last_unrecorded_link_time, fs::last_write_time(output.path, ignored));
  }
  std::erase_if(outputs, [&](const BuildOutput& output) {
    if (!output.wheel_member.empty())
      return std::ranges::any_of(linked_paths,
                                 [&](const std::string& path) { return path.ends_with("/" + output.wheel_member); });
    if (is_modified_since(output.path, request.start_time) || detect_file_format(output.path) != FileFormat::Archive)
      return false;
    // The inputs of an up-to-date linked file are unknown, so any older static library may be one of them.
    return input_names.contains(std::string(get_base_name(output.path))) ||
           fs::last_write_time(output.path, ignored) <= last_unrecorded_link_time;
  });
}

size_t remove_ignored_outputs(std::vector<BuildOutput>& outputs, const std::string& pattern,
                              const BuildRequest& request) {
  const std::string normal_pattern = (fs::path(pattern) / "").lexically_normal().parent_path();
  const auto matches = [&](const std::string& path) {
    return fnmatch(normal_pattern.c_str(), path.c_str(), FNM_LEADING_DIR) == 0;
  };
  return std::erase_if(outputs, [&](const BuildOutput& output) {
    const fs::path path = output.path;
    return matches(path) || matches(path.lexically_relative(request.working_directory)) || matches(path.filename());
  });
}

Strings find_external_libraries(const SessionRecords& records, const std::vector<BuildOutput>& checked_outputs) {
  std::set<std::string> checked_paths;
  for (const BuildOutput& output : checked_outputs) checked_paths.insert(output.path);
  std::set<std::string> libraries;
  for (const auto& [linked_path, dependencies] : records.dependencies) {
    // A configure script links libraries only to test that they exist, and then deletes the linked file.
    if (checked_paths.contains(linked_path) || fs::exists(linked_path)) libraries.insert_range(dependencies);
  }
  Strings external_libraries;
  std::ranges::set_difference(libraries, checked_paths, std::back_inserter(external_libraries));
  return external_libraries;
}

}  // namespace cuda_arch
