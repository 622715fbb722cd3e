// User-specified architecture lists. They are checked against the GPUs, and modified only if their owner is unknown.
#pragma once

#include "probe/plan/plan.h"

namespace cuda_arch {

/// Returns a GPU for each compute capability in `images`.
Gpus get_implied_gpus(const ArchSet& images);

/// Returns a plan with exactly `images`. An unsupported GPU in `gpus` is a warning if it was detected or belongs to a
/// preset, and otherwise an error. `source` names the list in messages.
Plan make_plan_from_user_list(const ArchSet& images, std::string_view source, const Gpus& gpus, const Toolkit& toolkit,
                              const Settings& settings);

/// Throws if `gpus` has physical GPUs and the plan's images support none of them. `source` names the list in the error.
void require_supported_gpu(const Plan& plan, const Gpus& gpus, std::string_view source);

/// For a list whose owner is unknown: removes the targets that the compiler or the minimum excludes, and adds those
/// that `gpus` need. Returns an empty set if every target was removed.
ArchSet complete_user_list(const ArchSet& images, const Gpus& gpus, const Toolkit& toolkit, const Settings& settings);
/// For AUTO_ARCH=OFF: returns `plan` with the images of a target's CUDA_ARCHITECTURES `list` and their implied GPUs.
Plan make_plan_from_target_list(Plan plan, std::string_view list);

/// Whether a CUDA_ARCHITECTURES value determines its images: it is not empty, OFF, `native` or a generator expression.
bool is_literal_list(std::string_view list);
/// Parses a CUDA_ARCHITECTURES value other than `native`. `source` names the value in an error.
ArchSet parse_cmake_list(std::string_view list, std::string_view source, const Toolkit& toolkit);
/// Parses the value of a project's architecture variable: "8.6 9.0+PTX", "sm_86" or "Kokkos_ARCH_AMPERE86". Ignores
/// other tokens, such as `native`.
ArchSet parse_free_form_list(std::string_view list);
/// Returns the reason why the compiler would reject `images`, or an empty string.
std::string explain_unsupported_targets(const ArchSet& images, const Toolkit& toolkit);

}  // namespace cuda_arch
