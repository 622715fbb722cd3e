#include "verify/post_link/image_check.h"

#include "probe/base/error.h"
#include "probe/base/system.h"
#include "verify/formats/nvidia.h"
#include "verify/link/link_inputs.h"
#include "verify/post_link/first_party_check.h"

namespace cuda_arch {
namespace {

constexpr const char* kPrebuiltFix =
    "Use a build of that library for this GPU. If it is only for other GPUs, link it as an imported target and declare "
    "that: cuda_arch_auto_target(<that target> IGNORE)";
constexpr const char* kEmbeddedDataFix =
    "Build it with ${AUTO_ARCH_GENCODE_FLAGS}. If it is only for other GPUs, move it to a separate library and declare "
    "that: cuda_arch_auto_target(<that library> IGNORE)";

std::string format_first_party_fix(const Plan& plan) {
  return str_cat({"Build that code with the plan",
                  plan.images.empty() ? "" : str_cat({" (", format_cmake_targets(plan.images), ")"}),
                  ": remove its hard-coded architectures and -gencode flags, give custom nvcc commands ",
                  "${AUTO_ARCH_GENCODE_FLAGS}, and rebuild stale objects.\n",
                  "If it is only for some GPUs, declare that: cuda_arch_auto_target(<its target> MINIMUM <cc>), or ",
                  "ONLY, or IGNORE.\n"});
}

// Returns `Published` for a file in a Python or conda environment. The command reads the environment's metadata
// instead.
Policy select_prebuilt_policy(std::string path) {
  for (std::string parent; (parent = get_parent_directory(path)) != path; path = parent) {
    if (is_one_of(get_base_name(parent), "site-packages dist-packages") ||
        get_file_size(str_cat({parent, "/conda-meta/history"}).c_str()) >= 0)
      return Policy::Published;
  }
  return Policy::Local;
}

// Returns a binary with only `fatbins`, and with the device links that they are inputs of.
Binary extract_fatbins(const Binary& whole, const std::vector<const Fatbin*>& fatbins) {
  Binary part;
  part.sections = whole.sections;
  part.standalone = whole.standalone;
  bool is_separable = false;
  for (const Fatbin* fatbin : fatbins) {
    part.fatbins.push_back(*fatbin);
    is_separable = is_separable || fatbin->role == FatbinRole::Relocatable;
  }
  for (const Fatbin& fatbin : whole.fatbins) {
    if (is_separable && fatbin.role == FatbinRole::Linked) part.fatbins.push_back(fatbin);
  }
  return part;
}

class ImageCheck {
 public:
  ImageCheck(const BuiltTarget& built, CheckScope scope) : built_(built), scope_(scope), inputs_(built) {}

  ImageReport check_target() {
    for (const std::string& path : built_.files) {
      check_file(path);
      if (is_linked(built_.target) && scope_ != CheckScope::TargetFiles) check_needed_libraries(path);
    }
    return report_;
  }

 private:
  void check_file(const std::string& path) {
    const Binary binary = read_binary_file(path);
    const CompatibilityChecker checker(binary, nullptr);
    if (checker.fatbins().empty()) return;
    const ArchSet targets = checker.collect_targets();
    for (const ArchTarget target : targets) insert_target(report_.images, target);
    str_append(report_.checked_files,
               {path, ": ", checker.fatbins().size(), " fatbin(s) with ", format_cmake_targets(targets), "\n"});
    if (built_.target.imported) {
      check_under_policy(path, binary, built_.target_plan, select_prebuilt_policy(path), kPrebuiltFix);
      return;
    }
    std::vector<const Fatbin*> fatbins = checker.fatbins();
    for (const Fatbin& fatbin : binary.fatbins) {
      if (fatbin.role == FatbinRole::Linked) fatbins.push_back(&fatbin);
    }
    bool is_planned = built_.target_plan.toolkit.version.has_value();
    for (const Fatbin* fatbin : fatbins) is_planned = is_planned && is_as_planned(checker, *fatbin, built_.target_plan);
    if (is_planned) return;
    std::map<const Library*, std::vector<const Fatbin*>> by_origin;
    for (const Fatbin* fatbin : fatbins) by_origin[inputs_.find_origin(binary, *fatbin)].push_back(fatbin);
    for (const auto& [library, library_fatbins] : by_origin) {
      if (library == nullptr || !library->ignored) check_fatbins(path, checker, library_fatbins, library);
    }
  }

  // Checks the fatbins of `path` that came from `library` or, if that is null, from the target's objects.
  void check_fatbins(const std::string& path, const CompatibilityChecker& checker,
                     const std::vector<const Fatbin*>& fatbins, const Library* library) {
    const Plan plan = inputs_.get_plan(library);
    const bool is_prebuilt = library != nullptr && library->prebuilt;
    const std::string name = library != nullptr ? str_cat({path, ", from ", library->path}) : path;
    std::vector<const Fatbin*> selected_at_run_time;
    std::vector<const Fatbin*> planned;
    for (const Fatbin* fatbin : fatbins) {
      if (is_prebuilt || fatbin->role == FatbinRole::Embedded) {
        if (fatbin->role != FatbinRole::Linked) selected_at_run_time.push_back(fatbin);
      } else if (!is_as_planned(checker, *fatbin, plan)) {
        report_first_party_fatbin(name, checker, *fatbin, plan, report_);
        report_.fix = format_first_party_fix(built_.target_plan);
      } else if (fatbin->role != FatbinRole::Linked) {
        planned.push_back(fatbin);
      }
    }
    Binary part = extract_fatbins(checker.binary(), selected_at_run_time);
    if (is_prebuilt) {
      part.nvidia = find_nvidia_file(get_base_name(library->path));
      check_under_policy(name, part, plan, select_prebuilt_policy(library->path), kPrebuiltFix);
    } else {
      check_under_policy(str_cat({name, ", in its data"}), part, plan, Policy::Local, kEmbeddedDataFix);
    }
    // A plan without a toolkit has not checked that the drivers support the toolkit that built this code.
    if (plan.toolkit.version) return;
    check_under_policy(name, extract_fatbins(checker.binary(), planned), plan, Policy::Strict,
                       "Update the driver, or use an older toolkit");
  }

  // Returns false if a required GPU cannot run `binary`.
  bool check_under_policy(std::string_view name, const Binary& binary, const Plan& plan, Policy policy,
                          std::string_view fix) {
    CompatibilityChecker checker(binary, nullptr);
    if (checker.fatbins().empty()) return true;
    Gpus unsupported;
    CompatibilityResult result;
    const Gpu* previous = nullptr;
    for (const Gpu& gpu : plan.gpus) {
      if (previous == nullptr || previous->cc != gpu.cc || previous->driver.cuda != gpu.driver.cuda)
        result = checker.check(gpu, policy);
      previous = &gpu;
      const bool is_exempt = links_torch_ && result.error == CudaError::NoImage && is_torch_extra(binary.nvidia, gpu);
      if (result.verdict == Verdict::Fails && !is_exempt) unsupported.push_back(gpu);
    }
    if (unsupported.empty()) return true;
    const Gpu& gpu = find_most_required_gpu(unsupported);
    result = checker.check(gpu, policy);
    (is_required_gpu(gpu) ? report_.errors : report_.warnings)
        .add_message({name, " cannot run on ", format_gpus(unsupported), " (error ", get_error_code(result.error),
                      ").\n  ", result.reason, "\n  ", format_toolkit_and_driver(plan, gpu), "\n  ", fix});
    return !is_required_gpu(gpu);
  }

  void check_needed_libraries(const std::string& path) {
    const NeededLibraries needed = inputs_.find_prebuilt_dependencies(path);
    if (!needed.missing.empty()) {
      report_.warnings.add_message({path, " needs ", needed.missing, ", which was not found, and so not checked.\n",
                                    "  Link it by its full path, or add its directory to LD_LIBRARY_PATH."});
    }
    for (const NeededLibrary& library : needed.found)
      links_torch_ = links_torch_ || is_torch(get_base_name(library.path));
    for (const NeededLibrary& library : needed.found) {
      if (is_nvidia_tool(get_base_name(library.path))) continue;
      const Library* declaration = find_declaration(library, needed);
      const std::string stamp = get_stamp_path(library.path, declaration);
      if (scope_ == CheckScope::NewLibraries && get_file_size(stamp.c_str()) >= 0) continue;
      if (!check_library(path, library.path, declaration) || scope_ != CheckScope::NewLibraries) continue;
      if (std::FILE* file = open_file(stamp.c_str(), "wb")) std::fclose(file);
    }
  }

  // Returns the project's declaration for `library` or for the nearest library that needs it, or null.
  const Library* find_declaration(const NeededLibrary& library, const NeededLibraries& all) const {
    const Library* declaration = inputs_.find_shared_library(library.path);
    return declaration != nullptr || library.needed_by < 0 ? declaration
                                                           : find_declaration(all.found[library.needed_by], all);
  }

  // Returns the path of the empty file that records that `library` passed, so that the next link does not read it. The
  // name holds every input of that check, and is shorter than 255 bytes.
  std::string get_stamp_path(const std::string& library, const Library* declaration) const {
    const Target& target = built_.target;
    constexpr size_t kKeyLength = 16;
    return built_.tree.get_work_path(str_cat(
        {"passed/", get_file_identity(library.c_str()), "-", get_file_identity(get_executable_path().c_str()), "-",
         target.plan.substr(0, kKeyLength), "-", target.restricted_plan.substr(0, kKeyLength), "-",
         declaration != nullptr ? declaration->restricted.substr(0, kKeyLength) : "", links_torch_ ? "-torch" : ""}));
  }

  bool check_library(const std::string& dependent, const std::string& library, const Library* declaration) {
    try {
      const Binary binary = read_binary_file(library);
      if (!binary.fatbins.empty())
        str_append(report_.checked_files, {library, ": prebuilt, and needed by ", dependent, "\n"});
      return binary.fatbins.empty() ||
             check_under_policy(str_cat({dependent, ", from ", library}), binary, inputs_.get_plan(declaration),
                                select_prebuilt_policy(library), kPrebuiltFix);
    } catch (const Error& error) {
      report_.warnings.add_message({dependent, " needs a library that could not be checked. ", error.message});
      return true;
    }
  }

  const BuiltTarget& built_;
  CheckScope scope_;
  LinkInputs inputs_;
  bool links_torch_ = false;
  ImageReport report_;
};

}  // namespace

ImageReport check_images(const BuiltTarget& built, CheckScope scope) {
  return built.target.ignored ? ImageReport() : ImageCheck(built, scope).check_target();
}

}  // namespace cuda_arch
