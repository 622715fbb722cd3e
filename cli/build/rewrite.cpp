#include "cli/build/rewrite.h"

#include <algorithm>
#include <format>

#include "probe/base/file.h"
#include "probe/plan/compression.h"
#include "probe/plan/restriction.h"
#include "probe/plan/user_list.h"
#include "verify/link/link_line.h"

namespace cuda_arch {
namespace {

bool supports_planned_gpu(ArchTarget target, const Plan& plan) {
  return std::ranges::any_of(
      plan.gpus, [target](const Gpu& gpu) { return get_compatibility(target, gpu.cc) == Compatibility::Yes; });
}

// If no single target supports every planned GPU, the project's target remains as long as it supports one of them. A
// project that compiles a separate cubin for each GPU depends on that.
ArchTarget select_single_target(const NvccCall& call, const Plan& plan, bool add_project_targets) {
  const ImageKind kind = call.phase == Phase::Cubin || call.phase == Phase::LtoIr ? ImageKind::Cubin : ImageKind::Ptx;
  const std::optional<ArchTarget> common_target = find_single_target(plan, kind);
  for (ArchTarget target : get_project_targets(call, plan.toolkit)) {
    target.kind = kind;
    if (add_project_targets || (!common_target && supports_planned_gpu(target, plan))) return target;
  }
  return common_target ? *common_target : ArchTarget{plan.images[0].cc, plan.images[0].suffix, kind};
}

std::string format_gencode_flag(ArchTarget target, bool emits_lto) {
  const std::string number = format_arch_number(target);
  return std::format("-gencode=arch=compute_{},code={}", number,
                     emits_lto && target.kind == ImageKind::Cubin ? "lto_" + number : format_nvcc_target(target));
}

// nvcc warns if -rdc is given twice with different values, and -dlto overrides -rdc=false and -dw.
void require_relocatable_code(Strings& arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (is_one_of(arguments[i], "-dw --device-w")) arguments[i] = "-c";
    if (is_one_of(arguments[i], "-rdc=false --relocatable-device-code=false")) arguments[i] = "-rdc=true";
    if (i > 0 && is_one_of(arguments[i - 1], "-rdc --relocatable-device-code")) arguments[i] = "true";
  }
  arguments.insert(arguments.begin(), "-rdc=true");
}

}  // namespace

bool needs_plan(const NvccCall& call) {
  if (call.inputs.empty()) return false;
  return !call.arch_flags.flag_text.empty() || get_base_name(call.inputs[0]) != "CMakeCUDACompilerId.cu";
}

ArchSet get_project_targets(const NvccCall& call, const Toolkit& toolkit) {
  const ArchFlags& flags = call.arch_flags;
  ArchSet targets;
  for (const ArchTarget target :
       flags.preset.empty() ? flags.images : parse_cmake_list(flags.preset, "-arch", toolkit)) {
    if (can_build(toolkit, {target.cc, target.suffix})) insert_target(targets, target);
  }
  return targets;
}

bool keeps_project_targets(const NvccCall& call) {
  return !call.arch_flags.images.empty() && is_architecture_specific(call.arch_flags.images);
}

bool takes_single_target(const NvccCall& call) {
  return call.phase == Phase::Cubin || call.phase == Phase::Ptx || call.phase == Phase::OptixIr ||
         call.phase == Phase::LtoIr;
}

ArchSet get_planned_targets(const NvccCall& call, const Plan& plan, bool add_project_targets) {
  if (takes_single_target(call)) return {select_single_target(call, plan, add_project_targets)};
  ArchSet targets = plan.images;
  for (const ArchTarget target : get_project_targets(call, plan.toolkit)) {
    if (add_project_targets || (target.suffix != 0 && supports_planned_gpu(target, plan)))
      insert_target(targets, target);
  }
  return remove_conflicting_targets(targets);
}

ArchSet get_retry_targets(const NvccCall& call, const Plan& plan, const ArchSet& failed_targets) {
  const ArchSet project_targets = get_project_targets(call, plan.toolkit);
  if (project_targets.empty() || project_targets[0].cc <= failed_targets[0].cc || !has_source(call)) return {};
  const ArchTarget lowest = project_targets[0];
  if (takes_single_target(call)) return {ArchTarget{lowest.cc, lowest.suffix, failed_targets[0].kind}};
  ArchSet targets = project_targets;
  for (const Gpu& gpu : plan.gpus) {
    if (gpu.image && gpu.image->cc >= lowest.cc && !find_usable_target(project_targets, gpu, plan.toolkit))
      insert_target(targets, *gpu.image);
  }
  return remove_conflicting_targets(targets);
}

NvccCommand rewrite_command(const NvccCall& call, const ArchSet& targets, const Plan& plan) {
  NvccCommand command = call.stripped_command;
  const bool compiles_lto = call.uses_lto && has_source(call);
  const bool links = call.phase == Phase::Link;
  Strings flags;
  if (compiles_lto && links && targets.front().cc == targets.back().cc) {
    flags = {"-dlto", "-arch=" + format_nvcc_target({targets[0].cc, targets[0].suffix})};
  } else {
    // With -gencode, a compile needs code=lto_NN instead of -dlto. A call that compiles and links then loses LTO.
    if (call.has_lto_option && !compiles_lto) flags.emplace_back("-dlto");
    const bool emits_lto = compiles_lto && !links && call.phase != Phase::Cubin;
    for (const ArchTarget target : targets) {
      flags.push_back(format_gencode_flag(target, emits_lto));
      if (emits_lto && call.has_cubin_beside_lto && target.kind == ImageKind::Cubin)
        flags.push_back(format_gencode_flag(target, /*emits_lto=*/false));
    }
    // -dlto and -arch=lto_NN imply relocatable device code, and code=lto_NN requires it.
    if (compiles_lto) require_relocatable_code(command.arguments);
  }
  flags.append_range(split_response_file(format_compression_flags(plan, " ")));
  command.arguments.insert_range(command.arguments.begin(), flags);
  return command;
}

}  // namespace cuda_arch
