#include "probe/plan/project_format.h"

#include "probe/base/error.h"
#include "probe/plan/plan_format.h"

namespace cuda_arch {
namespace {

// Returns "7.5;9.0".
std::string format_dotted_capabilities(const ArchSet& images) {
  std::string list;
  const ArchTarget* previous = nullptr;
  for (const ArchTarget& image : images) {
    if (previous == nullptr || image.cc != previous->cc) append_list_item(list, ";", {format_version(image.cc)});
    previous = &image;
  }
  return list;
}

ArchSet filter_by_kind(const ArchSet& images, ImageKind kind) {
  ArchSet matching;
  for (const ArchTarget image : images) {
    if (image.kind == kind) insert_target(matching, image);
  }
  return matching;
}

}  // namespace

std::string format_kokkos_option(const Plan& plan) {
  const ComputeCapability cc = plan.images[0].cc;
  const Architecture* architecture = find_architecture(cc);
  if (cc != plan.images.back().cc || architecture == nullptr) {
    throw_error(ExitCode::Incompatible,
                {architecture == nullptr ? "Kokkos's name is not known for "
                                         : "Kokkos builds for one architecture, and the plan is for ",
                 format_gpus(plan.gpus), ".\n  Name one GPU, and make a build for each: ",
                 format_setting_option(plan.settings, "AUTO_ARCH_GPUS"), "<that GPU>"});
  }
  std::string generation = to_lower(architecture->generation);
  for (char& c : generation) c = static_cast<char>(c - 'a' + 'A');
  return str_cat({"Kokkos_ARCH_", generation, to_arch_number(cc)});
}

std::string format_for_project(const Plan& plan, std::string_view format) {
  if (plan.images.empty()) return {};
  if (format == "cmake") return format_cmake_architectures(plan.images, plan.toolkit);
  if (format == "numbers") return format_capability_numbers(plan.images);
  if (format == "targets") return format_bare_architectures(plan.images);
  if (format == "cubins") return format_capability_numbers(filter_by_kind(plan.images, ImageKind::Cubin));
  if (format == "ptx") return format_capability_numbers(filter_by_kind(plan.images, ImageKind::Ptx));
  if (format == "dotted") return format_dotted_capabilities(plan.images);
  if (format == "lowest") return format_arch_number({plan.images[0].cc});
  if (format == "sm") return format_nvcc_target({plan.images[0].cc});
  if (format == "kokkos") return format_kokkos_option(plan);
  throw_error(ExitCode::BadInput,
              {"\"", sanitize_for_terminal(format),
               "\" is not a list format.\n  The header of probe/data/projects.csv lists the formats."});
}

}  // namespace cuda_arch
