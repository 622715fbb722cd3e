// A configured build tree and its targets. The tree may have been moved since the configure step.
#pragma once

#include "probe/audit/project_file.h"
#include "verify/link/library_resolver.h"

namespace cuda_arch {

class ConfiguredTree {
 public:
  /// `top` is the tree's current path. `file_list` names the list of one configuration's output files: "files-Release".
  ConfiguredTree(std::string_view top, std::string_view file_list);

  const ProjectFile& project() const { return project_; }
  const std::string& top() const { return top_; }
  const std::string& file_list() const { return file_list_; }
  /// Returns the path of `name` in CMakeFiles/CudaArchAuto.
  std::string get_work_path(std::string_view name) const;
  /// Returns the current location of `path`, which the configure step recorded.
  std::string relocate_path(std::string_view path) const;
  /// Returns the output files of `target`, or the existing files of all configurations if it is imported.
  Paths get_files(const Target& target) const;

 private:
  std::string top_;
  std::string file_list_;
  ProjectFile project_;
};

/// The subject of a link check or a test.
struct BuiltTarget {
  const ConfiguredTree& tree;
  Target target;
  Paths files;
  Plan plan;         ///< The plan of the target's directory.
  Plan target_plan;  ///< The target's restricted plan, or else `plan`.
};

BuiltTarget load_built_target(const ConfiguredTree& tree, const Target& target);
/// Throws if no target named `name` has a plan.
BuiltTarget load_built_target(const ConfiguredTree& tree, std::string_view name);

}  // namespace cuda_arch
