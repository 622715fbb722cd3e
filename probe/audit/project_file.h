// The description of a project's CMake targets, which the module writes at configure time for the audit, the link check
// and the tests.
#pragma once

#include <map>

#include "probe/plan/plan.h"

namespace cuda_arch {

enum class TargetKind : char { Executable, SharedLibrary, StaticLibrary, ObjectLibrary, Other };

/// A CMake target, which may be imported or an alias. Its string views point into the ProjectFile.
struct Target {
  std::string_view name;
  TargetKind kind = TargetKind::Other;
  std::string_view plan;             ///< The key of its directory's plan. Empty outside the module's scope.
  std::string_view restricted_plan;  ///< The key of its restricted plan. Empty if it has no restriction.
  std::string_view architectures;    ///< Its CUDA_ARCHITECTURES.
  std::string_view links;            ///< Its unevaluated link items: targets, files, options and generator expressions.
  std::string_view interface_options;
  std::string_view imported_files;
  bool imported = false;
  bool ignored = false;
  bool named_for_tests = false;
  bool has_cuda_source = false;
  bool in_default_build = false;  ///< Neither the target nor any directory above it is EXCLUDE_FROM_ALL.
};

/// Whether `target` is an executable, a shared library or a module library.
bool is_linked(const Target& target);

/// Returns the tokens of a CMake list of link items, without the syntax of generator expressions.
/// "$<$<CONFIG:Debug>:/opt/libx.a>;-L/opt -ly" gives "Debug", "/opt/libx.a", "-L/opt -ly", "-L/opt" and "-ly".
std::vector<std::string_view> split_link_line(std::string_view links);

class ProjectFile {
 public:
  explicit ProjectFile(std::string text);
  ProjectFile(const ProjectFile&) = delete;
  ProjectFile& operator=(const ProjectFile&) = delete;

  /// Returns the value of a key that occurs once, or an empty string if it is absent.
  std::string_view get_value(std::string_view key) const;
  /// Returns the values of all records with `key`, sorted by their first fields.
  std::vector<std::string_view> get_values(std::string_view key) const;
  /// Returns the fields after the first in the record `key=name`, or an empty string if it is absent.
  std::string_view get_named_value(std::string_view key, std::string_view name) const;

  /// Returns several targets only if several directories import a target called `name`.
  std::vector<Target> find_targets(std::string_view name) const;
  std::vector<Target> get_targets() const;
  /// Returns the transitive link dependencies of `root`, ignoring conditions. The dependencies of a dependency are
  /// included only if `should_traverse` returns true for it.
  std::vector<Target> get_linked_targets(const Target& root, bool (*should_traverse)(const Target&)) const;

  /// Returns the plan of the target's directory. With AUTO_ARCH=OFF, derives it from the target's CUDA_ARCHITECTURES.
  Plan get_directory_plan(const Target& target) const;
  /// Returns the target's restricted plan if it has one, and otherwise the plan of its directory.
  Plan get_target_plan(const Target& target) const;

 private:
  Target parse_target(std::string_view record) const;

  std::string text_;
  /// Maps "key=first field" to the record's whole value.
  std::multimap<std::string_view, std::string_view> records_;
};

}  // namespace cuda_arch
