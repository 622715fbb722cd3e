// The plan: the targets that a build compiles for, and the GPUs that they support. See docs/plan.md.
#pragma once

#include "probe/cuda/gpu.h"
#include "probe/plan/settings.h"

namespace cuda_arch {

struct Plan {
  Toolkit toolkit;
  Settings settings;
  Gpus gpus{};  ///< The planned GPUs, each with its selected image.
  ArchSet images{};
  bool is_user_specified = false;      ///< The user or the project specified `images`.
  bool is_for_other_machines = false;  ///< The GPUs were named, so the build need not run on this machine.
  bool is_disabled = false;            ///< AUTO_ARCH is OFF.
  std::string warnings{};              ///< Newline-terminated paragraphs.
  std::string notes{};                 ///< Newline-terminated lines.
};

/// Returns a plan that supports `gpus`, or throws an error that names the GPU, the toolkit, the driver and the fix.
Plan make_plan(const Gpus& gpus, const Toolkit& toolkit, const Settings& settings);

/// Returns "13.0", or "0.0" if the version is unknown.
std::string format_toolkit_version(const Toolkit& toolkit);
/// Returns the message line "toolkit: CUDA 13.0, with driver 580.65.06 (CUDA 13.0)".
std::string format_toolkit_and_driver(const Plan& plan, const Gpu& gpu);

/// For each known or future GPU without a compatible cubin, adds the PTX of the highest planned architecture below it.
void add_ptx_fallback(Plan& plan);

/// Removes sm_100 if `images` also has sm_100f, and likewise for other families. nvcc rejects the pair, and both
/// support the same GPUs.
ArchSet remove_conflicting_targets(const ArchSet& images);
/// Returns the target that `gpu` loads from `images` as built by `toolkit`. Returns nothing if no target is compatible,
/// or if the best one is PTX that is too new for the GPU's driver.
std::optional<ArchTarget> find_usable_target(const ArchSet& images, const Gpu& gpu, const Toolkit& toolkit);

}  // namespace cuda_arch
