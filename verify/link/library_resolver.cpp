#include "verify/link/library_resolver.h"

#include <map>

#include "probe/base/error.h"
#include "probe/base/file.h"
#include "probe/base/system.h"
#include "verify/formats/binary.h"

namespace cuda_arch {
namespace {

// Returns no libraries and the machine type 0 if the file cannot be read.
DynamicDependencies read_dependencies_or_empty(const std::string& path) {
  try {
    return get_file_size(path.c_str()) > 0 ? read_dynamic_dependencies(Reader::from_file(path)) : DynamicDependencies();
  } catch (const Error&) {
    return {};
  }
}

void add_search_path(Paths& directories, std::string_view list, std::string_view separator, std::string_view origin) {
  while (!list.empty()) {
    std::string_view directory = consume_token(list, separator);
    const bool is_relative = remove_prefix(directory, "$ORIGIN") || remove_prefix(directory, "${ORIGIN}");
    if (is_relative || !directory.empty()) directories.push_back(str_cat({is_relative ? origin : "", directory}));
  }
}

// The dynamic loader's cache stores the paths of the system's libraries as NUL-terminated strings.
void add_ld_cache_directories(Paths& directories, const std::string& name) {
  constexpr const char* kCachePath = "/etc/ld.so.cache";
  constexpr size_t kMaxCacheBytes = size_t{16} << 20;
  static const std::string cache =
      get_file_size(kCachePath) > 0 ? Reader::from_file(kCachePath).read_at_most(0, kMaxCacheBytes) : "";
  const std::string path_suffix = str_cat({"/", name}) + '\0';
  for (size_t offset = cache.find(path_suffix); offset != std::string_view::npos;
       offset = cache.find(path_suffix, offset + 1)) {
    const size_t start = cache.rfind('\0', offset) + 1;
    directories.push_back(cache.substr(start, offset - start));
  }
}

class LibraryResolver {
 public:
  LibraryResolver(const Paths& link_directories, const IsExcluded& is_excluded)
      : link_directories_(link_directories), is_excluded_(is_excluded) {}

  NeededLibraries resolve_libraries(const std::string& path) {
    root_path_ = path;
    visit_dependencies(path, read_dependencies_or_empty(path), {}, -1);
    return result_;
  }

 private:
  // `inherited_rpath` is the DT_RPATH of the dependents of `path`, which also applies to `path`. `index` is the index
  // of `path` in `result_.found`, or -1 for the root.
  void visit_dependencies(const std::string& path, const DynamicDependencies& dependencies, Paths inherited_rpath,
                          int index) {
    const std::string origin = get_parent_directory(path);
    add_search_path(inherited_rpath, dependencies.rpath, ":", origin);
    Paths directories = dependencies.runpath.empty() ? inherited_rpath : Paths();
    if (dependencies.windows) directories.push_back(origin);
    if (!dependencies.windows) add_search_path(directories, get_environment("LD_LIBRARY_PATH"), ":", origin);
    add_search_path(directories, dependencies.runpath, ":", origin);
    for (const std::string& directory : link_directories_) directories.push_back(directory);
    if (dependencies.windows) add_search_path(directories, get_environment("PATH"), kPathSeparator, origin);
    // Direct dependencies are claimed first, so that none is attributed to a restricted library that also needs it.
    Paths new_names;
    for (const std::string& name : dependencies.libraries) {
      if (seen_names_.emplace(name, true).second) new_names.push_back(name);
    }
    for (const std::string& name : new_names) {
      DynamicDependencies library_dependencies;
      std::string library_path = find_library(name, directories, dependencies.machine, library_dependencies);
      if (library_path.empty() && !dependencies.windows) {
        Paths cache_directories;
        add_ld_cache_directories(cache_directories, name);
        library_path = find_library(name, cache_directories, dependencies.machine, library_dependencies);
      }
      if (library_path.empty()) {
        if (path == root_path_ && !dependencies.windows && !is_nvidia_tool(name))
          append_list_item(result_.missing, ", ", {sanitize_for_terminal(name)});
        continue;
      }
      if (is_excluded_(library_path)) continue;
      result_.found.push_back({library_path, index});
      visit_dependencies(library_path, library_dependencies, inherited_rpath,
                         static_cast<int>(result_.found.size()) - 1);
    }
  }

  // Returns the path and sets `dependencies`, or returns "". Like the dynamic loader, this skips files of another
  // machine type, which a cross-compiled build finds.
  static std::string find_library(const std::string& name, const Paths& directories, uint32_t machine,
                                  DynamicDependencies& dependencies) {
    const bool is_path = contains(name, "/");
    for (const std::string& directory : is_path ? Paths{""} : directories) {
      std::string path = is_path ? name : str_cat({directory, "/", name});
      dependencies = read_dependencies_or_empty(path);
      if (dependencies.machine == machine) return path;
    }
    return {};
  }

  const Paths& link_directories_;
  const IsExcluded& is_excluded_;
  std::string root_path_;
  std::map<std::string, bool> seen_names_;
  NeededLibraries result_;
};

}  // namespace

NeededLibraries find_needed_libraries(const std::string& path, const Paths& link_directories,
                                      const IsExcluded& is_excluded) {
  return LibraryResolver(link_directories, is_excluded).resolve_libraries(path);
}

}  // namespace cuda_arch
