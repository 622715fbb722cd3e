#include "probe/audit/audit.h"

#include "probe/audit/flags.h"
#include "probe/base/records.h"
#include "probe/plan/plan_format.h"
#include "probe/plan/user_list.h"

namespace cuda_arch {
namespace {

// The targets that a CMake target requests from the compiler.
struct RequestedTargets {
  ArchSet images;
  bool is_complete = true;  ///< No input that is unknown at configure time can add an image.
  std::string source;       ///< Describes the property and the flags, for a message.
};

bool may_add_images(std::string_view options) {
  const ArchFlags flags = parse_arch_flags(options);
  return !flags.flag_text.empty() || !flags.is_resolved;
}

RequestedTargets get_requested_targets(const OverridingTarget& overriding, const Plan& plan) {
  const Target& target = overriding.target;
  const std::string_view list = target.architectures;
  const ArchFlags flags = parse_arch_flags(overriding.flags);
  RequestedTargets requested;
  requested.source = str_cat({"CUDA_ARCHITECTURES is ", list.empty() ? "empty" : list});
  if (!flags.flag_text.empty()) str_append(requested.source, {", and its flags contain ", flags.flag_text});
  if (is_literal_list(list)) {
    requested.images = parse_cmake_list(list, str_cat({"CUDA_ARCHITECTURES of \"", target.name, "\""}), plan.toolkit);
  }
  for (const ArchTarget image : flags.images) insert_target(requested.images, image);
  for (const ArchTarget image : parse_cmake_list(flags.preset, {}, plan.toolkit))
    insert_target(requested.images, image);
  requested.images = get_built_targets(requested.images, plan.toolkit);
  const bool is_list_known = list != "native" && !contains(list, "$<");
  requested.is_complete = is_list_known && flags.is_resolved && !flags.native && !overriding.sources_add_images &&
                          !requested.images.empty();
  return requested;
}

bool inherits_flags(const ProjectFile& project, const Target& target) {
  for (const Target& library : project.get_linked_targets(target, [](const Target&) { return true; })) {
    if (may_add_images(library.interface_options)) return true;
  }
  return false;
}

std::string format_override_fixes(const Target& target) {
  return str_cat({"\n  To use the plan, remove that setting, or call cuda_arch_auto_target(", target.name, ")",
                  "\n  or restrict the target: cuda_arch_auto_target(", target.name,
                  " MINIMUM <cc>), or ONLY, or IGNORE",
                  "\n  or, if you cannot edit it: -DCMAKE_PROJECT_INCLUDE=<path>/cmake/CudaArchAutoInject.cmake"});
}

}  // namespace

std::vector<OverridingTarget> read_overriding_targets(const ProjectFile& project) {
  std::vector<OverridingTarget> overriding_targets;
  for (std::string_view record : project.get_values("suspect")) {
    OverridingTarget overriding;
    overriding.target = project.find_targets(consume_token(record, kFieldSeparator)).at(0);
    const std::string_view traits = consume_token(record, kFieldSeparator);
    overriding.flags = consume_token(record, kFieldSeparator);
    const std::string_view source_options = consume_token(record, kFieldSeparator);
    overriding.uses_plan = is_one_of("has_the_plan", traits);
    overriding.compiles_cuda = is_one_of("compiles_cuda", traits);
    overriding.sources_add_images = may_add_images(source_options);
    overriding.emits_ptx = is_one_of("ptx", traits);
    overriding.emits_optix = is_one_of("optix", traits);
    overriding.emits_cubin = is_one_of("cubin", traits);
    overriding.separable = is_one_of("separable", traits);
    overriding.device_lto = is_one_of("lto", traits);
    overriding_targets.push_back(overriding);
  }
  return overriding_targets;
}

void audit_target(const ProjectFile& project, const OverridingTarget& overriding, const Plan& plan,
                  AuditResult& audit) {
  const Target& target = overriding.target;
  if (!target.has_cuda_source || !target.in_default_build || !overriding.compiles_cuda) return;
  const RequestedTargets requested = get_requested_targets(overriding, plan);
  const std::string rejection = explain_unsupported_targets(requested.images, plan.toolkit);
  if (!rejection.empty()) {
    audit.errors.add_message({"Target \"", target.name, "\" cannot be compiled: ", rejection, ".\n  ", requested.source,
                              format_override_fixes(target)});
    return;
  }
  Gpus unsupported;
  for (const Gpu& gpu : plan.gpus) {
    if (!find_usable_target(requested.images, gpu, plan.toolkit)) unsupported.push_back(gpu);
  }
  if (unsupported.empty() || !requested.is_complete || inherits_flags(project, target)) return;
  const Gpu& most_required = find_most_required_gpu(unsupported);
  const bool has_ptx = find_best_target(requested.images, most_required.cc, most_required.driver.cuda).has_value();
  (is_required_gpu(most_required) ? audit.errors : audit.warnings)
      .add_message({"Target \"", target.name, "\" would have no image for ", format_gpus(unsupported),
                    has_ptx ? ", apart from PTX that the driver is too old for (error 222)" : " (error 209)", ".\n  ",
                    requested.source, "\n  ", format_toolkit_and_driver(plan, most_required),
                    format_override_fixes(target)});
}

}  // namespace cuda_arch
