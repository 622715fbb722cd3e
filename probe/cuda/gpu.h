#pragma once

#include "probe/cuda/architecture.h"
#include "probe/cuda/version.h"

namespace cuda_arch {

/// Why a GPU is on a list. This decides what happens if the build cannot support it.
enum class GpuOrigin : char {
  Detected,  ///< Installed in this machine. It is skipped with a warning if another GPU is supported.
  Named,     ///< Named by the user. It is never omitted.
  Group,     ///< A member of a range or a generation. It is omitted, with a note, if the toolkit cannot target it.
  All,       ///< A member of the preset `all`.
  Portable,  ///< A member of the preset `portable`.
  Major,     ///< A member of the preset `all-major`.
  Listed,    ///< Implied by an entry of a user-specified architecture list.
};

struct Gpu {
  std::string
      name;  ///< The product, or the group or preset that it is a member of. Empty for a bare compute capability.
  ComputeCapability cc{};
  GpuOrigin origin = GpuOrigin::Named;
  Driver driver{};
  ImageRequest requested{};
  std::string runner{};               ///< The labels of a CI runner, separated by spaces.
  int ordinal = 0;                    ///< The driver's device index, for a detected GPU.
  bool optional = false;              ///< Its list item ended in `?`.
  std::optional<ArchTarget> image{};  ///< The target that the plan selected for it.
};
using Gpus = std::vector<Gpu>;

/// Whether `gpu` was detected or named, and is not a member of a group or a preset.
bool is_physical_gpu(const Gpu& gpu);
/// Whether a build that does not support `gpu` must stop. A missing member of a preset is only a warning.
bool is_required_gpu(const Gpu& gpu);
/// Returns the first required GPU, or else the first. `gpus` must not be empty.
const Gpu& find_most_required_gpu(const Gpus& gpus);
/// Returns "GeForce RTX 3080 (compute capability 8.6)" or "compute capability 8.6".
std::string describe_gpu(const Gpu& gpu);
/// Returns `describe_gpu` for each physical GPU and "8.6" for each member of a group, separated by commas. A member is
/// omitted after a GPU of the same compute capability.
std::string format_gpus(const Gpus& gpus);
/// Sorts by compute capability, and merges equal GPUs into one that has the oldest of their drivers.
Gpus merge_gpus(const Gpus& gpus);

}  // namespace cuda_arch
