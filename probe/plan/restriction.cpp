#include "probe/plan/restriction.h"

#include "probe/plan/gpu_image.h"

namespace cuda_arch {
namespace {

// Returns the best target in `only` for each of `gpus`, and a PTX fallback if the plan allows one.
ArchSet select_from_only_list(const Plan& plan, const Gpus& gpus, const ArchSet& only) {
  ArchSet buildable;
  for (const ArchTarget image : only) {
    const ArchTarget target{get_toolkit_capability(plan.toolkit, image.cc), image.suffix};
    if (can_build(plan.toolkit, target)) insert_target(buildable, target);
  }
  ArchSet images;
  std::optional<ComputeCapability> highest_baseline;
  for (const Gpu& gpu : gpus) {
    const std::optional<ArchTarget> best = find_best_target(buildable, gpu.cc, gpu.driver.cuda);
    if (!best) continue;
    insert_target(images, best->suffix == 0 ? apply_features(plan, *best, gpu.cc) : *best);
    if (best->suffix != 0 || get_required_suffix(plan.settings.features, best->cc) != 0) continue;
    if (!highest_baseline || best->cc > *highest_baseline) highest_baseline = best->cc;
  }
  if (highest_baseline && plan.settings.ptx && !plan.is_user_specified) {
    insert_target(images, {*highest_baseline, 0, ImageKind::Ptx});
  }
  return remove_conflicting_targets(images);
}

// Returns the entries of a user-specified list between the minimum and `maximum`, and a target for each of `gpus` that
// these entries do not support.
ArchSet restrict_user_list(const Plan& plan, const Gpus& gpus, ComputeCapability maximum) {
  ArchSet images;
  for (const ArchTarget image : plan.images) {
    if (!meets_minimum(image.cc, plan.settings.minimum) || image.cc > maximum) continue;
    if (image.suffix != 0) {
      insert_target(images, image);
    } else if (image.kind == ImageKind::Cubin) {
      insert_target(images, apply_features(plan, image, image.cc));
    } else {
      insert_target(images, {image.cc, get_required_suffix(plan.settings.features, image.cc), image.kind});
    }
  }
  for (const Gpu& gpu : gpus) {
    if (find_usable_target(images, gpu, plan.toolkit)) continue;
    if (const auto image = select_target(plan, gpu)) insert_target(images, *image);
  }
  return remove_conflicting_targets(images);
}

}  // namespace

Plan restrict_plan(const Plan& plan, const Restriction& restriction) {
  Plan restricted = plan;
  apply_setting(restricted.settings, "AUTO_ARCH_FEATURES", {restriction.features, "FEATURES", plan.toolkit});
  if (restriction.minimum && (!plan.settings.minimum || *restriction.minimum > *plan.settings.minimum)) {
    const std::string minimum = format_version(*restriction.minimum);
    apply_setting(restricted.settings, "AUTO_ARCH_MINIMUM", {minimum, "MINIMUM", plan.toolkit});
  }
  Gpus gpus;
  for (const Gpu& gpu : plan.gpus) {
    if (gpu.cc > restriction.maximum && !is_same_chip(gpu.cc, restriction.maximum)) continue;
    // `select_target` finds nothing if the toolkit has no target that meets the minimum, even if the GPU meets it.
    if (meets_minimum(gpu.cc, restricted.settings.minimum) && select_target(restricted, gpu)) gpus.push_back(gpu);
  }
  if (gpus.empty()) {
    restricted.images.clear();
  } else if (!restriction.only.empty()) {
    restricted.images = select_from_only_list(restricted, gpus, restriction.only);
  } else if (plan.is_user_specified) {
    restricted.images = restrict_user_list(restricted, gpus, restriction.maximum);
  } else {
    restricted.images = make_plan(gpus, plan.toolkit, restricted.settings).images;
  }
  restricted.gpus.clear();
  for (Gpu gpu : gpus) {
    gpu.image = find_usable_target(restricted.images, gpu, plan.toolkit);
    if (gpu.image) restricted.gpus.push_back(gpu);
  }
  return restricted;
}

std::optional<ArchTarget> find_single_target(const Plan& plan, ImageKind kind) {
  bool has_baseline = false;
  for (const ArchTarget planned : plan.images) has_baseline = has_baseline || planned.suffix == 0;
  for (const ArchTarget planned : plan.images) {
    // Baseline PTX is compatible with more GPUs, so it is preferred if the plan allows it.
    const bool use_baseline =
        kind == ImageKind::Ptx && has_baseline && get_required_suffix(plan.settings.features, planned.cc) == 0;
    const ArchTarget candidate{planned.cc, use_baseline ? '\0' : planned.suffix, kind};
    bool supports_all = true;
    for (const Gpu& gpu : plan.gpus) {
      supports_all = supports_all && get_compatibility(candidate, gpu.cc, gpu.driver.cuda) == Compatibility::Yes;
    }
    if (supports_all) return candidate;
  }
  return std::nullopt;
}

}  // namespace cuda_arch
