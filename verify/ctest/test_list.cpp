// Derives the list of a project's tests from its built files each time CTest starts.

#include "probe/base/error.h"
#include "probe/base/system.h"
#include "verify/compatibility/checker.h"
#include "verify/ctest/test_machine.h"
#include "verify/formats/nvidia.h"
#include "verify/link/link_inputs.h"

namespace cuda_arch {
namespace {

class TestList {
 public:
  explicit TestList(const ConfiguredTree& tree) : tree_(tree) {}

  // Executables and shared libraries must be added first: a static library needs no test if they contain all its code.
  void add_target(const Target& target) {
    const Paths files = tree_.get_files(target);
    if (files.empty()) return;
    if (get_file_size(files[0].c_str()) < 0) {
      // The tests will report that the target was not built.
      if (target.in_default_build && is_expected_to_have_code(target)) print_tests(target, "images load");
      return;
    }
    try {
      bool has_untested_code = false;
      for (const std::string& path : files) has_untested_code = record_fatbins(path, target) || has_untested_code;
      if (has_untested_code) {
        print_tests(target, "images load");
      } else if (is_linked(target) && depends_on_gpu_code(target, files[0])) {
        print_tests(target, "images");
      }
    } catch (const Error&) {
      print_tests(target, "images");
    }
  }

 private:
  static void print_tests(const Target& target, std::string_view kinds) {
    // A target that cuda_arch_auto_add_tests names explicitly already has its tests.
    while (!kinds.empty() && !target.named_for_tests) print_line({consume_token(kinds, " "), " ", target.name});
  }

  bool is_expected_to_have_code(const Target& target) const {
    bool has_cuda_source = target.has_cuda_source;
    for (const Target& dependency :
         tree_.project().get_linked_targets(target, [](const Target& linked) { return !is_linked(linked); })) {
      const bool is_included =
          is_linked(target) ? !is_linked(dependency) : dependency.kind == TargetKind::ObjectLibrary;
      has_cuda_source = has_cuda_source || (is_included && dependency.has_cuda_source && dependency.in_default_build &&
                                            !dependency.ignored);
    }
    return has_cuda_source;
  }

  // Returns whether the file at `path` has a fatbin that no other test covers.
  bool record_fatbins(const std::string& path, const Target& target) {
    const Binary binary = read_binary_file(path);
    const CompatibilityChecker checker(binary, nullptr);
    bool has_untested_code = false;
    for (const Fatbin* fatbin : checker.fatbins()) {
      const std::string fingerprint = get_fatbin_fingerprint(binary, *fatbin);
      has_untested_code = has_untested_code || is_linked(target) || !target.restricted_plan.empty() ||
                          linked_fatbins_.count(fingerprint) == 0;
      if (is_linked(target)) linked_fatbins_[fingerprint] = true;
    }
    return has_untested_code;
  }

  bool depends_on_gpu_code(const Target& target, const std::string& path) {
    const BuiltTarget built = load_built_target(tree_, target);
    for (const NeededLibrary& library : LinkInputs(built).find_prebuilt_dependencies(path).found) {
      const auto [cached, is_new] = library_has_code_.emplace(library.path, false);
      if (is_new && !is_nvidia_tool(get_base_name(library.path))) {
        cached->second = !CompatibilityChecker(read_binary_file(library.path), nullptr).fatbins().empty();
      }
      if (cached->second) return true;
    }
    return false;
  }

  const ConfiguredTree& tree_;
  std::map<std::string, bool> linked_fatbins_;    ///< The fingerprints of the fatbins in linked files.
  std::map<std::string, bool> library_has_code_;  ///< The key is the path of a shared library.
};

}  // namespace

void list_tests(const ConfiguredTree& tree, Coverage coverage) {
  TestList list(tree);
  for (const bool linked : {true, false}) {
    for (const Target& target : tree.project().get_targets()) {
      const bool covered =
          coverage == Coverage::Everything || !target.restricted_plan.empty() || target.named_for_tests;
      if (covered && !target.ignored && !target.imported && !target.plan.empty() && is_linked(target) == linked)
        list.add_target(target);
    }
  }
}

}  // namespace cuda_arch
