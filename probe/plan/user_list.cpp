#include "probe/plan/user_list.h"

#include "probe/base/error.h"
#include "probe/plan/gpu_image.h"
#include "probe/plan/plan_format.h"

namespace cuda_arch {
namespace {

// Adds `gpu` to the plan if the plan's images support it. Otherwise adds a warning for a detected GPU, or throws.
void check_gpu_against_list(Plan& plan, const Gpu& gpu, std::string_view source) {
  if (const auto image = find_best_target(plan.images, gpu.cc, gpu.driver.cuda, plan.toolkit.version)) {
    const std::string error = explain_driver_incompatibility(plan, gpu, *image);
    if (!error.empty()) throw_error(ExitCode::Incompatible, error);
    plan.gpus.push_back(gpu);
    plan.gpus.back().image = image;
    return;
  }
  std::string message =
      str_cat({source, " (", format_cmake_targets(plan.images), ") has no image for ", describe_gpu(gpu),
               gpu.origin == GpuOrigin::Group ? str_cat({", part of ", gpu.name}) : "",
               ": kernel launches fail with error 209, \"no kernel image is available\".\n"});
  if (const auto missing = select_target(plan, gpu)) {
    str_append(message, {"  ", format_toolkit_and_driver(plan, gpu), "\n  Add ", format_cmake_target(*missing),
                         " to that list, or remove the list to use the plan."});
  } else {
    str_append(message, {explain_unsupported_gpu(plan, gpu)});
  }
  if (gpu.origin != GpuOrigin::Detected || plan.settings.strict) throw_error(ExitCode::Incompatible, message);
  str_append(plan.warnings, {message, "\n"});
}

// Expands CMake's `all` or `all-major`. Both include PTX for the highest major version, and `all-major` includes the
// toolkit's oldest target.
ArchSet expand_cmake_preset(std::string_view preset, const Toolkit& toolkit) {
  ArchSet images;
  std::optional<ComputeCapability> highest_major;
  for (const ArchTarget target : toolkit.targets) {
    if (target.suffix != 0) continue;
    const bool is_major = target.cc.minor_version == 0;
    if (preset == "all" || images.empty() || is_major) insert_target(images, target);
    if (is_major) highest_major = target.cc;
  }
  if (highest_major) insert_target(images, {*highest_major, 0, ImageKind::Ptx});
  return images;
}

// Whether `entry`, which parses as `spec`, has a form that CMake accepts: 86, 86-real or 86-virtual.
bool is_cmake_entry(std::string_view entry, const ArchSpec& spec) {
  const ArchTarget cubin{spec.cc, spec.suffix};
  return entry == format_arch_number(cubin) || entry == format_cmake_target(cubin) ||
         entry == format_cmake_target({spec.cc, spec.suffix, ImageKind::Ptx});
}

// Turns "Kokkos_ARCH_AMPERE86" into "86". A token that is not a Kokkos option is unchanged.
std::string_view remove_kokkos_prefix(std::string_view token) {
  if (!remove_prefix(token, "Kokkos_ARCH_")) return token;
  for (const Architecture& architecture : kArchitectures) {
    const std::string generation = to_lower(architecture.generation);
    if (starts_with(to_lower(token), generation)) token.remove_prefix(generation.size());
  }
  return token;
}

// Returns the end of a message that names the toolkits which support `cc`. It is empty if `toolkit` is one of them.
std::string format_toolkit_range_hint(ComputeCapability cc, const Toolkit& toolkit) {
  const Architecture* architecture = find_architecture(cc);
  if (architecture == nullptr) return {};
  const std::optional<CudaVersion> last_cuda = architecture->last_cuda;
  if (!toolkit.version || architecture->first_cuda > *toolkit.version) {
    return str_cat({"; the first version that supports it is ", format_version(architecture->first_cuda)});
  }
  if (!last_cuda || *last_cuda >= *toolkit.version) return {};
  return str_cat({"; the last version that supports it is ", format_version(*last_cuda)});
}

}  // namespace

Gpus get_implied_gpus(const ArchSet& images) {
  Gpus gpus;
  for (const ArchTarget image : images) {
    Gpu gpu{{}, image.cc, GpuOrigin::Listed};
    gpu.image = find_best_target(images, image.cc);
    gpus.push_back(gpu);
  }
  return merge_gpus(gpus);
}

Plan make_plan_from_user_list(const ArchSet& images, std::string_view source, const Gpus& gpus, const Toolkit& toolkit,
                              const Settings& settings) {
  Plan plan{toolkit, settings, {}, images};
  plan.is_user_specified = true;
  std::string rejection = explain_unsupported_targets(images, toolkit);
  if (settings.minimum && !images.empty() && !meets_minimum(images[0].cc, settings.minimum)) {
    rejection = str_cat(
        {format_version(images[0].cc), " is below this project's minimum, ", format_version(*settings.minimum)});
  }
  if (!rejection.empty()) {
    throw_error(ExitCode::Incompatible,
                {source, " (", format_cmake_targets(images), ") cannot be built: ", rejection,
                 ".\n  compiler: ", toolkit.compiler, "\n  Change that list, or remove it to use the plan."});
  }
  std::string unsupported_members;
  for (const Gpu& gpu : merge_gpus(gpus)) {
    const bool lacks_image = can_build(toolkit, {gpu.cc}) && meets_minimum(gpu.cc, settings.minimum) &&
                             !find_usable_target(images, gpu, toolkit);
    if (is_physical_gpu(gpu) || (lacks_image && is_required_gpu(gpu))) {
      check_gpu_against_list(plan, gpu, source);
    } else if (lacks_image) {
      append_list_item(unsupported_members, ", ", {format_version(gpu.cc), " (", gpu.name, ")"});
    }
  }
  if (!unsupported_members.empty()) {
    str_append(plan.warnings,
               {source, " (", format_cmake_targets(images), ") has no image for ", unsupported_members, ".\n"});
  }
  for (const Gpu& gpu : get_implied_gpus(images)) plan.gpus.push_back(gpu);
  plan.gpus = merge_gpus(plan.gpus);
  return plan;
}

void require_supported_gpu(const Plan& plan, const Gpus& gpus, std::string_view source) {
  Gpus unsupported;
  for (const Gpu& gpu : gpus) {
    if (!is_physical_gpu(gpu)) continue;
    if (find_usable_target(plan.images, gpu, plan.toolkit)) return;
    unsupported.push_back(gpu);
  }
  if (unsupported.empty()) return;
  throw_error(ExitCode::Incompatible,
              {"Nothing in this build would run on ", format_gpus(unsupported), ": ", source, " is ",
               format_cmake_architectures(plan.images, plan.toolkit), " (error 209).\n  ",
               format_toolkit_and_driver(plan, unsupported[0]),
               "\n  Remove that list to use the plan, or build for another machine: -DAUTO_ARCH_GPUS=",
               format_version(plan.images[0].cc)});
}

ArchSet complete_user_list(const ArchSet& images, const Gpus& gpus, const Toolkit& toolkit, const Settings& settings) {
  ArchSet completed;
  for (const ArchTarget image : images) {
    if (can_build(toolkit, image) && meets_minimum(image.cc, settings.minimum)) insert_target(completed, image);
  }
  if (completed.empty()) return {};
  const Plan plan{toolkit, settings};
  for (const Gpu& gpu : merge_gpus(gpus)) {
    const bool needs_image =
        (is_physical_gpu(gpu) || can_build(toolkit, {gpu.cc})) && meets_minimum(gpu.cc, settings.minimum);
    if (!needs_image || find_usable_target(completed, gpu, toolkit)) continue;
    if (const auto image = select_target(plan, gpu)) insert_target(completed, *image);
  }
  return remove_conflicting_targets(completed);
}

Plan make_plan_from_target_list(Plan plan, std::string_view list) {
  if (is_literal_list(list)) plan.images = parse_cmake_list(list, "CUDA_ARCHITECTURES", plan.toolkit);
  plan.gpus = get_implied_gpus(plan.images);
  return plan;
}

bool is_literal_list(std::string_view list) {
  return !list.empty() && !contains(list, "$<") && !is_one_of(to_lower(list), "native off no false n 0 ignore");
}

ArchSet parse_cmake_list(std::string_view list, std::string_view source, const Toolkit& toolkit) {
  if (list == "all" || list == "all-major") return expand_cmake_preset(list, toolkit);
  ArchSet images;
  while (!list.empty()) {
    const std::string_view entry = consume_token(list, ";");
    if (entry.empty()) continue;
    const std::optional<ArchSpec> spec = parse_arch_spec(entry);
    if (!spec || !is_cmake_entry(entry, *spec)) {
      throw_error(ExitCode::BadInput, {source, ": CMake does not accept \"", sanitize_for_terminal(entry), "\".\n",
                                       "  Write entries as 86, 86-real or 86-virtual, separated by semicolons.\n",
                                       "  AUTO_ARCH_GPUS also accepts other formats: 8.6, sm_86, RTX 3080."});
    }
    if (!spec->ptx) insert_target(images, {spec->cc, spec->suffix});
    if (!spec->cubin) insert_target(images, {spec->cc, spec->suffix, ImageKind::Ptx});
  }
  return images;
}

ArchSet parse_free_form_list(std::string_view list) {
  ArchSet images;
  while (!list.empty()) {
    const std::optional<ArchSpec> spec =
        parse_arch_spec(remove_kokkos_prefix(strip_quotes(consume_token(list, "; ,"))));
    if (!spec) continue;
    if (spec->cubin || !spec->ptx) insert_target(images, {spec->cc, spec->suffix});
    if (spec->ptx || !spec->cubin) insert_target(images, {spec->cc, spec->suffix, ImageKind::Ptx});
  }
  return images;
}

std::string explain_unsupported_targets(const ArchSet& images, const Toolkit& toolkit) {
  for (const ArchTarget image : images) {
    if (!can_build(toolkit, image)) {
      return str_cat({toolkit.clang ? "clang with " : "", "CUDA ", format_toolkit_version(toolkit), " has no target ",
                      format_nvcc_target(image), format_toolkit_range_hint(image.cc, toolkit)});
    }
    if (image.kind == ImageKind::Cubin && image.suffix == 'f' && contains_target(images, {image.cc})) {
      return str_cat({"nvcc rejects ", format_nvcc_target({image.cc}), " together with ", format_nvcc_target(image)});
    }
  }
  return {};
}

}  // namespace cuda_arch
