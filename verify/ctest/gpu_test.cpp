#include "verify/ctest/gpu_test.h"

#include "probe/base/error.h"
#include "probe/base/records.h"
#include "probe/plan/gpu_image.h"
#include "verify/compatibility/checker.h"
#include "verify/post_link/image_check.h"

namespace cuda_arch {

GpuTest parse_gpu_test(std::string_view record) {
  GpuTest test;
  test.number = consume_token(record, kFieldSeparator);
  test.gpu_count = parse_int(consume_token(record, kFieldSeparator));
  test.percent = parse_int(consume_token(record, kFieldSeparator));
  // The record has an architecture number such as 86, or 0 if the test has no minimum.
  const int minimum = parse_int(consume_token(record, kFieldSeparator));
  if (minimum > 0) test.minimum = from_arch_number(minimum);
  test.target = record;
  return test;
}

bool GpuEligibility::is_eligible(const GpuTest& test, const Gpu& gpu) {
  if (!meets_minimum(gpu.cc, test.minimum)) return false;
  const auto [cached, is_new] = cache_.emplace(str_cat({test.target, " ", format_version(gpu.cc)}), true);
  for (const Target& target : is_new ? tree_.project().find_targets(test.target) : std::vector<Target>()) {
    try {
      cached->second = target.plan.empty() || is_target_compatible(target, gpu);
    } catch (const Error&) {
      // The target was not built. Its test must fail instead of being skipped.
      cached->second = true;
    }
  }
  return cached->second;
}

// All code of `target` and of the project's shared libraries must be compatible with `gpu`. A restricted library is
// exempt unless there is no other code, because the executable selects its kernels at run time.
bool GpuEligibility::is_target_compatible(const Target& target, const Gpu& gpu) const {
  std::vector<Target> components = tree_.project().get_linked_targets(target, [](const Target&) { return true; });
  components.push_back(target);
  bool has_gpu_code = false;
  bool has_compatible_code = false;
  for (const Target& component : components) {
    const bool is_root = component.name == target.name;
    if (component.imported || component.plan.empty() || !(is_root || component.kind == TargetKind::SharedLibrary))
      continue;
    BuiltTarget built = load_built_target(tree_, component);
    built.target_plan.gpus = {gpu};
    const ImageReport report = check_images(built, CheckScope::TargetFiles);
    const ArchSet images = component.ignored
                               ? CompatibilityChecker(read_binary_file(built.files.at(0)), nullptr).collect_targets()
                               : report.images;
    has_gpu_code = has_gpu_code || !images.empty();
    has_compatible_code = has_compatible_code || can_run_images(images, gpu, built.plan.toolkit);
    if (!report.errors.empty() && (is_root || component.restricted_plan.empty())) return false;
  }
  return has_compatible_code || !has_gpu_code;
}

}  // namespace cuda_arch
