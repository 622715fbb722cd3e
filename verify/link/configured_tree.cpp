#include "verify/link/configured_tree.h"

#include "probe/base/error.h"
#include "probe/base/file.h"
#include "probe/base/system.h"

namespace cuda_arch {

ConfiguredTree::ConfiguredTree(std::string_view top, std::string_view file_list)
    : top_(top),
      file_list_(file_list),
      project_(read_text_file(get_work_path("project")) + read_text_file(get_work_path(file_list))) {}

std::string ConfiguredTree::get_work_path(std::string_view name) const {
  return str_cat({top_, "/CMakeFiles/CudaArchAuto/", name});
}

std::string ConfiguredTree::relocate_path(std::string_view path) const {
  const bool is_in_tree = remove_prefix(path, str_cat({project_.get_value("top"), "/"}));
  return is_in_tree && top_ != "." ? str_cat({top_, "/", path}) : str_cat({path});
}

Paths ConfiguredTree::get_files(const Target& target) const {
  Paths files;
  for (std::string_view list = target.imported ? target.imported_files : project_.get_named_value("file", target.name);
       !list.empty();) {
    const std::string_view item = consume_token(list, ";");
    const std::string path = relocate_path(item);
    // An imported library has a file for each of its configurations, and some may not exist.
    if (!item.empty() && (!target.imported || get_file_size(path.c_str()) >= 0)) files.push_back(path);
  }
  return files;
}

BuiltTarget load_built_target(const ConfiguredTree& tree, const Target& target) {
  return {tree, target, tree.get_files(target), tree.project().get_directory_plan(target),
          tree.project().get_target_plan(target)};
}

BuiltTarget load_built_target(const ConfiguredTree& tree, std::string_view name) {
  for (const Target& target : tree.project().find_targets(name)) {
    if (!target.plan.empty()) return load_built_target(tree, target);
  }
  throw_error(ExitCode::BadInput,
              {"This build tree has no plan for \"", sanitize_for_terminal(name), "\".\n  Run CMake again."});
}

}  // namespace cuda_arch
