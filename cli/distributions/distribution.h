// A Python distribution or conda package that owns inspected files.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "probe/cuda/version_number.h"

namespace cuda_arch {

struct Distribution {
  enum Kind {
    None,
    Pip,     ///< Installed from a published wheel.
    Built,   ///< Built locally from the index's source distribution.
    Direct,  ///< Built from a directory, repository or source archive. The index may use its name for another project.
    WheelFile,  ///< Installed from a wheel that was given by its path or URL.
    Editable,
    Conda,
  };
  Kind kind = None;
  std::string name{};
  std::string version{};
  std::string source{};                     ///< For `Direct` and `Editable`, the argument of `pip install`.
  std::string pip = "pip";                  ///< The pip executable of its environment.
  std::optional<CudaVersion> torch_cuda{};  ///< The CUDA version of the PyTorch in its environment.
};

/// Returns "nixl-cu12" for "NIXL_cu12".
std::string normalize_distribution_name(std::string_view name);
/// Returns "2.9.0" for "2.9.0+cu126".
inline std::string_view get_public_version(const Distribution& distribution) {
  return std::string_view(distribution.version).substr(0, distribution.version.find('+'));
}

bool is_torch(const Distribution& distribution);
/// True for nvidia-cublas-cu12, but not for nvidiafoo.
bool is_nvidia_distribution(const Distribution& distribution);
/// Whether `distribution` is published with each build of PyTorch: see torch_companions.inc.
bool is_torch_companion(const Distribution& distribution);
/// Returns the oldest GPU on which `distribution` works without its kernels, or nothing if add_ons.inc has no row for
/// it.
std::optional<ComputeCapability> find_add_on_minimum(const Distribution& distribution);
/// Whether the user built `distribution`, and so can rebuild it. True for `None`.
bool is_locally_built(const Distribution& distribution);

/// Whether the name and version, which come from an inspected file, can be passed to an installer. Any other text could
/// be parsed as an option, a path or a URL.
bool has_valid_name(const Distribution& distribution);

/// Returns "torch 2.9.0", or an empty string for `None`.
std::string format_distribution(const Distribution& distribution);

}  // namespace cuda_arch
