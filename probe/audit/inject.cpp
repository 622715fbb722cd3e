#include "probe/audit/inject.h"

#include "probe/plan/gpu_image.h"

namespace cuda_arch {
namespace {

bool has_baseline_target(const ArchSet& targets, ComputeCapability cc) {
  return contains_target(targets, {cc}) || contains_target(targets, {cc, 0, ImageKind::Ptx});
}

// Returns the plan's images and the project's `a` and `f` targets, without the baseline targets that the project lists
// only with a suffix.
ArchSet merge_suffixed_targets(const Plan& plan, const ArchSet& project_targets) {
  Plan merged = plan;
  merged.images.clear();
  Features& features = merged.settings.features;
  ArchSet suffixed;
  for (const ArchTarget image : project_targets) {
    if (image.suffix == 0 || !can_build(plan.toolkit, image)) continue;
    insert_target(suffixed, image);
    if (!has_baseline_target(project_targets, image.cc))
      insert_target(features.required_targets, {image.cc, image.suffix});
  }
  bool removed_baseline = false;
  for (const ArchTarget image : plan.images) {
    const bool is_allowed = image.suffix != 0 || get_required_suffix(features, image.cc) == 0;
    if (is_allowed) insert_target(merged.images, image);
    removed_baseline = removed_baseline || !is_allowed;
  }
  // A GPU that depended on a removed target, as 12.1 does on sm_120, needs another image.
  for (const Gpu& gpu : removed_baseline ? plan.gpus : Gpus()) {
    if (find_best_target(merged.images, gpu.cc) || find_best_target(suffixed, gpu.cc)) continue;
    if (plan.settings.ptx && find_ptx_fallback(merged.images, gpu.cc, features)) continue;
    if (const auto image = select_target(merged, gpu)) insert_target(merged.images, *image);
  }
  for (const ArchTarget image : suffixed) {
    if (get_required_suffix(features, image.cc) != 0) insert_target(merged.images, image);
  }
  if (removed_baseline && plan.settings.ptx && !plan.is_user_specified) add_ptx_fallback(merged);
  for (const ArchTarget image : suffixed) insert_target(merged.images, image);
  return remove_conflicting_targets(merged.images);
}

}  // namespace

Plan make_injected_plan(const Plan& plan, const ArchSet& project_targets) {
  const bool is_specific = is_architecture_specific(project_targets);
  Plan injected = plan;
  injected.images = is_specific ? project_targets : merge_suffixed_targets(plan, project_targets);
  injected.gpus.clear();
  for (Gpu gpu : plan.gpus) {
    gpu.image = find_usable_target(injected.images, gpu, plan.toolkit);
    if (gpu.image || !is_specific) injected.gpus.push_back(gpu);
  }
  return injected;
}

bool has_unplanned_target(const Plan& plan, const ArchSet& project_targets) {
  for (const ArchTarget target : project_targets) {
    if (target.suffix != 0) continue;
    bool is_planned = false;
    for (const ArchTarget planned : plan.images) is_planned = is_planned || planned.cc == target.cc;
    if (!is_planned) return true;
  }
  return false;
}

}  // namespace cuda_arch
