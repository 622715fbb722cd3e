#include "verify/link/link_inputs.h"

#include "probe/base/error.h"
#include "probe/base/file.h"
#include "probe/base/records.h"
#include "probe/base/system.h"
#include "probe/plan/stored_plan.h"
#include "verify/link/link_line.h"

namespace cuda_arch {
namespace {

constexpr long long kMaxLinkerScriptBytes = 4096;

bool is_ignored_or_restricted(const Target& target) { return target.ignored || !target.restricted_plan.empty(); }

// Returns the attributes that the dependencies of `target` inherit. `attributes` are those that `target` inherited.
Library inherit_attributes(const Target& target, Library attributes) {
  attributes.ignored = attributes.ignored || target.ignored;
  if (!target.restricted_plan.empty()) attributes.restricted = target.restricted_plan;
  return attributes;
}

}  // namespace

std::string get_fatbin_fingerprint(const Binary& binary, const Fatbin& fatbin) {
  // The first few thousand bytes contain the fatbin's size and symbol names.
  constexpr size_t kFingerprintBytes = 4096;
  const Reader bytes = binary.sections[fatbin.section_index].bytes.get_slice(fatbin.offset, fatbin.size, "the fatbin");
  return bytes.read_at_most(0, kFingerprintBytes);
}

LinkInputs::LinkInputs(const BuiltTarget& built) : built_(built) {
  const ProjectFile& project = built.tree.project();
  // An ignored library may be linked by its path as well as by its target.
  for (std::string_view record : project.get_values("ignored")) {
    for (const Target& target : project.find_targets(consume_token(record, kFieldSeparator))) {
      if (target.imported && target.kind != TargetKind::Other) add_target(target, inherit_attributes(target, {}));
    }
  }
  const std::vector<Target> linked_targets =
      project.get_linked_targets(built.target, [](const Target& target) { return !is_ignored_or_restricted(target); });
  add_link_items(built.target.links, {});
  for (const Target& target : linked_targets) {
    if (!is_ignored_or_restricted(target)) add_target(target, {});
  }
  for (const Target& root : linked_targets) {
    if (!is_ignored_or_restricted(root)) continue;
    const Library attributes = inherit_attributes(root, {});
    for (const Target& target : project.get_linked_targets(root, [](const Target&) { return true; })) {
      add_target(target, inherit_attributes(target, attributes));
    }
    add_target(root, attributes);
  }
  for (const std::string_view links : project.get_values("implicit_links")) add_link_items(links, {});
}

void LinkInputs::add_target(const Target& target, const Library& attributes) {
  Library library = attributes;
  // A target without a plan is outside the module's scope, and is treated as a prebuilt library.
  library.prebuilt = target.imported || target.plan.empty();
  // An unrestricted static library may contain the objects of a restricted one, so it must not become their origin.
  const bool is_unrestricted_static = !library.prebuilt && !is_ignored_or_restricted(target) && !is_linked(target);
  for (const std::string& path : is_unrestricted_static ? Paths() : built_.tree.get_files(target))
    add_library_file(path, library);
  add_link_items(target.links, attributes);
}

void LinkInputs::add_link_items(std::string_view links, const Library& attributes) {
  for (std::string_view item : split_link_line(links)) {
    if (remove_prefix(item, "@")) {
      add_indirect_arguments(expand_link_arguments({"@" + built_.tree.relocate_path(item)}), attributes);
    } else if (!starts_with(item, "-Wl,")) {
      // split_link_line also returns the parts of a -Wl option as separate items.
      add_link_argument(item, attributes);
    }
  }
}

// Arguments are parsed one at a time, because the order of declaration matters across the lists of a LinkLine.
void LinkInputs::add_link_argument(std::string_view argument, const Library& attributes) {
  const LinkLine line = parse_link_line({std::string(argument)});
  for (const std::string& directory : line.directories) add_directory(built_.tree.relocate_path(directory));
  for (const std::string& name : line.library_names) add_named_library(name, attributes);
  for (const std::string& file : line.files) {
    const std::string path = built_.tree.relocate_path(file);
    if (!is_absolute(file)) {
      add_named_library(file, attributes);
    } else if (get_file_size(path.c_str()) < 0) {
      add_directory(path);
    } else if (!ends_with(path, ".o") && !ends_with(path, ".obj")) {
      add_library_file(path, attributes);
    }
  }
}

// Adds the absolute paths among the `arguments` of a response file or a linker script.
void LinkInputs::add_indirect_arguments(const std::vector<std::string>& arguments, const Library& attributes) {
  for (const std::string& argument : arguments) {
    const LinkLine line = parse_link_line({argument});
    for (const std::string& directory : line.directories) {
      if (is_absolute(directory)) add_directory(directory);
    }
    for (const std::string& path : line.files) {
      if (!is_absolute(path)) continue;
      add_directory(get_parent_directory(path));
      libraries_.push_back(attributes);
      libraries_.back().path = path;
    }
  }
}

void LinkInputs::add_named_library(std::string_view name, const Library& attributes) {
  if (!built_.tree.project().find_targets(name).empty()) return;
  remove_prefix(name, ":");
  libraries_.push_back(attributes);
  libraries_.back().name = name;
}

void LinkInputs::add_library_file(const std::string& path, const Library& attributes) {
  libraries_.push_back(attributes);
  libraries_.back().path = path;
  const std::string directory = get_parent_directory(path);
  add_directory(directory);
  if (ends_with(path, ".so") && get_file_size(path.c_str()) < kMaxLinkerScriptBytes)
    add_indirect_arguments(read_linker_script(path), attributes);
  // On Windows the linked file is an import library, and its DLL is usually in bin/.
  if (ends_with(path, ".lib") || ends_with(path, ".dll.a")) add_directory(str_cat({directory, "/../bin"}));
}

void LinkInputs::add_directory(const std::string& directory) {
  for (const std::string& existing : directories_) {
    if (existing == directory) return;
  }
  directories_.push_back(directory);
}

void LinkInputs::resolve_archive_path(Library& library) const {
  for (const std::string& directory : directories_) {
    for (const std::string& name :
         {str_cat({"lib", library.name, ".a"}), str_cat({library.name, ".lib"}), str_cat({library.name})}) {
      const std::string path = str_cat({directory, "/", name});
      if (library.path.empty() && get_file_size(path.c_str()) >= 0) library.path = path;
    }
  }
}

void LinkInputs::read_archives() {
  has_read_archives_ = true;
  for (std::string_view objects = built_.tree.project().get_named_value("objects", built_.target.name);
       !objects.empty();) {
    record_origins(built_.tree.relocate_path(consume_token(objects, ";")), nullptr);
  }
  std::map<std::string, const Library*> libraries_by_identity;
  for (Library& library : libraries_) {
    if (library.path.empty()) resolve_archive_path(library);
    const std::string identity = get_file_identity(library.path.c_str());
    if (identity.empty() || is_shared_library_name(get_base_name(library.path))) continue;
    if (libraries_by_identity.emplace(identity, &library).second) record_origins(library.path, &library);
  }
}

void LinkInputs::record_origins(const std::string& path, const Library* library) {
  try {
    const Binary binary = read_binary_file(path, ReadDepth::Everything);
    for (const Fatbin& fatbin : binary.fatbins) origins_.emplace(get_fatbin_fingerprint(binary, fatbin), library);
  } catch (const Error&) {
    // A file that is linked only under a false condition may be partially written. Its fatbins get no origin, and so
    // are attributed to the target.
    return;
  }
}

const Library* LinkInputs::find_origin(const Binary& binary, const Fatbin& fatbin) {
  if (!has_read_archives_) read_archives();
  const auto found = origins_.find(get_fatbin_fingerprint(binary, fatbin));
  return found != origins_.end() ? found->second : nullptr;
}

NeededLibraries LinkInputs::find_prebuilt_dependencies(const std::string& path) const {
  return find_needed_libraries(path, directories_, [this](const std::string& library) {
    const Library* declaration = find_shared_library(library);
    return declaration != nullptr && (declaration->ignored || !declaration->prebuilt);
  });
}

const Library* LinkInputs::find_shared_library(const std::string& path) const {
  const std::string identity = get_file_identity(path.c_str());
  const std::string_view name = get_base_name(path);
  for (const Library& library : libraries_) {
    const bool matches_name =
        !library.name.empty() && (name == library.name || name == str_cat({library.name, ".dll"}) ||
                                  starts_with(name, str_cat({"lib", library.name, ".so"})));
    if (matches_name || (library.name.empty() && get_file_identity(library.path.c_str()) == identity)) return &library;
  }
  return nullptr;
}

Plan LinkInputs::get_plan(const Library* library) const {
  if (library == nullptr || library->restricted.empty()) return built_.target_plan;
  Plan plan = deserialize_plan(built_.tree.project().get_named_value("plan", library->restricted));
  // A restricted target need not support the GPUs that its restriction excludes, regardless of what it links.
  Gpus common_gpus;
  for (const Gpu& gpu : plan.gpus) {
    bool is_planned = false;
    for (const Gpu& planned : built_.target_plan.gpus) is_planned = is_planned || planned.cc == gpu.cc;
    if (is_planned) common_gpus.push_back(gpu);
  }
  plan.gpus = common_gpus;
  return plan;
}

}  // namespace cuda_arch
