#include "probe/plan/torch_list.h"

#include "probe/plan/gpu_image.h"

namespace cuda_arch {
namespace {

constexpr ComputeCapability kTorchCapabilities[] = {
#include "probe/data/torch.inc"
};

bool has_planned_cubin(const Plan& plan, ComputeCapability cc) {
  for (const ArchTarget image : plan.images) {
    if (image.kind == ImageKind::Cubin && image.cc == cc) return true;
  }
  return false;
}

// Returns the targets that Torch, the toolkit and the settings all allow. Older Torch releases reject Jetson's compute
// capabilities, so a Jetson target is included only if the plan has its cubin.
ArchSet get_torch_targets(const Plan& plan) {
  ArchSet targets;
  for (const ComputeCapability cc : kTorchCapabilities) {
    const ArchTarget target{cc, get_required_suffix(plan.settings.features, cc) != 0 ? 'a' : '\0'};
    if (!can_build(plan.toolkit, target) || !meets_minimum(cc, plan.settings.minimum)) continue;
    if (is_jetson(cc) && !has_planned_cubin(plan, cc)) continue;
    insert_target(targets, target);
    insert_target(targets, {cc, target.suffix, ImageKind::Ptx});
  }
  return targets;
}

std::string format_torch_targets(const ArchSet& images) {
  std::string list;
  for (const ArchTarget image : images) {
    const bool has_ptx = contains_target(images, {image.cc, image.suffix, ImageKind::Ptx});
    if (image.kind == ImageKind::Cubin && has_ptx) continue;
    append_list_item(list, ";", {format_version(image.cc), image.suffix != 0 ? "a" : "", has_ptx ? "+PTX" : ""});
  }
  return list;
}

}  // namespace

TorchList make_torch_list(const Plan& plan) {
  const ArchSet targets = get_torch_targets(plan);
  ArchSet images;
  for (const ArchTarget planned : plan.images) {
    const bool is_accepted_specific = planned.suffix == 'a' && (contains_target(targets, {planned.cc}) ||
                                                                contains_target(targets, {planned.cc, 'a'}));
    const std::optional<ArchTarget> nearest = is_accepted_specific ? planned : find_best_target(targets, planned.cc);
    if (!nearest) continue;
    insert_target(images, *nearest);
    if (planned.kind == ImageKind::Ptx) insert_target(images, {nearest->cc, nearest->suffix, ImageKind::Ptx});
  }
  for (const Gpu& gpu : plan.gpus) {
    if (find_usable_target(images, gpu, plan.toolkit)) continue;
    const std::optional<ArchTarget> image = find_usable_target(targets, gpu, plan.toolkit);
    if (!image) {
      return {
          {},
          str_cat({"No valid TORCH_CUDA_ARCH_LIST supports ", describe_gpu(gpu), ".\n  ",
                   format_toolkit_and_driver(plan, gpu),
                   "\n  Pass nvcc flags to the extension: AUTO_ARCH_GENCODE_FLAGS, or cuda-arch plan --format nvcc"})};
    }
    insert_target(images, *image);
  }
  return {format_torch_targets(images), {}};
}

}  // namespace cuda_arch
