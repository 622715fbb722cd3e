#include "probe/audit/target_overrides.h"

#include "probe/plan/gpu_image.h"
#include "probe/plan/restriction.h"
#include "probe/plan/user_list.h"

namespace cuda_arch {

bool requires_single_architecture(const OverridingTarget& overriding) {
  return overriding.emits_ptx || overriding.emits_optix || overriding.emits_cubin;
}

TargetOverride select_single_architecture(const OverridingTarget& overriding, const Plan& plan, AuditResult& audit) {
  const Target& target = overriding.target;
  if (plan.images.empty()) return {};
  const ImageKind kind = overriding.emits_cubin ? ImageKind::Cubin : ImageKind::Ptx;
  const std::optional<ArchTarget> image = find_single_target(plan, kind);
  // A target outside the default build still needs exactly one architecture, or CMake fails to generate the project.
  MessageList& messages = target.in_default_build ? audit.errors : audit.warnings;
  if (!image) {
    messages.add_message(
        {"Target \"", target.name, "\" emits one ", overriding.emits_cubin ? "cubin" : "PTX file",
         ", and no single architecture covers ", format_cmake_targets(plan.images),
         ".\n  Use CUDA_FATBIN_COMPILATION, or make a target for each architecture: cuda_arch_auto_target(",
         target.name, " ONLY <arch>)"});
    return {{ArchTarget{plan.images[0].cc, plan.images[0].suffix, kind}}, {}};
  }
  for (const Gpu& gpu : plan.gpus) {
    // OptiX compiles its input itself, so the driver's PTX version matters only for a PTX file.
    if (!overriding.emits_ptx || find_usable_target({*image}, gpu, plan.toolkit)) continue;
    (is_required_gpu(gpu) ? messages : audit.warnings)
        .add_message({"Target \"", target.name, "\" emits PTX, which the driver of ", describe_gpu(gpu),
                      " is too old for (error 222).\n  ", format_toolkit_and_driver(plan, gpu),
                      "\n  Update the driver to ", format_driver_release(plan.toolkit.version.value_or(CudaVersion())),
                      ", or use an older toolkit"});
    break;
  }
  return {{*image}, {}};
}

TargetOverride make_device_lto_override(const Plan& plan) {
  TargetOverride result;
  for (const ArchTarget image : plan.images)
    insert_target(image.kind == ImageKind::Ptx ? result.ptx_by_flag : result.architectures, image);
  if (result.ptx_by_flag.empty()) return {};
  const ArchTarget lowest = result.ptx_by_flag[0];
  if (result.architectures.empty()) insert_target(result.architectures, {lowest.cc, lowest.suffix});
  return result;
}

std::map<std::string_view, ArchSet> collect_parent_targets(const ProjectFile& project, const Toolkit& toolkit) {
  std::map<std::string_view, ArchSet> parent_targets;
  for (const Target& parent : project.get_targets()) {
    if (!parent.plan.empty() || parent.imported || !is_linked(parent)) continue;
    const std::string_view list = parent.architectures;
    if (!list.empty() && !is_literal_list(list)) continue;
    const ArchSet images =
        list.empty() ? ArchSet{ArchTarget{get_default_target(toolkit)}}
                     : parse_cmake_list(list, str_cat({"CUDA_ARCHITECTURES of \"", parent.name, "\""}), toolkit);
    for (const Target& library :
         project.get_linked_targets(parent, [](const Target& target) { return !is_linked(target); })) {
      if (is_linked(library)) continue;
      for (const ArchTarget image : images) insert_target(parent_targets[library.name], image);
    }
  }
  return parent_targets;
}

TargetOverride extend_plan(const Plan& plan, const ArchSet& parent_targets) {
  ArchSet images = plan.images;
  for (const ArchTarget image : parent_targets) {
    if (can_build(plan.toolkit, image) && meets_minimum(image.cc, plan.settings.minimum)) insert_target(images, image);
  }
  return {images == plan.images ? ArchSet() : remove_conflicting_targets(images), {}};
}

}  // namespace cuda_arch
