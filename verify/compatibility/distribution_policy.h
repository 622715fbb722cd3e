// The part of a verdict that depends on other files: those of the same distribution or build, PyTorch, and a
// forward-compatibility driver.
#pragma once

#include "verify/compatibility/checker.h"

namespace cuda_arch {

/// What remains of a file after its check.
struct CheckedFile {
  ArchSet images{};
  Host host{};
  bool standalone = false;
  bool program = false;
  bool has_primary_set = false;
  const NvidiaFile* nvidia = nullptr;
  std::vector<std::string> kernels{};          ///< The first few, for a standalone image or a file with a variant tag.
  std::vector<CompatibilityResult> results{};  ///< One for each GPU.
};

/// Fills every member of `file` but `results`. `path` is relative to the archive, for a member of one.
void describe_file(const CompatibilityChecker& checker, std::string_view path, Decompressor decompress,
                   CheckedFile& file);

/// Whether `product` is a data center GPU. NVIDIA supports forward compatibility on no other kind.
bool supports_forward_compatibility(std::string_view product);

/// A checked file and its context.
struct DistributionFile {
  CheckedFile* file;
  std::string path;
  std::string distribution{};  ///< Equal for all files of one copy of a distribution. Empty for a file checked alone.
  bool from_wheel = false;     ///< It is a member of a wheel that is not installed.
  std::optional<CudaVersion> torch_cuda{};   ///< The CUDA version of the PyTorch in its environment.
  std::optional<CudaVersion> compat_cuda{};  ///< The CUDA version of a forward-compatibility driver in its tree.
  bool needed = false;                       ///< No other file can replace it.
  /// From this compute capability on, its distribution is documented to work without compiled kernels.
  std::optional<ComputeCapability> add_on_from{};
  bool is_cache_entry = false;  ///< It is in a cache whose keys include the GPU architecture.
};

/// A build produces files for one processor, although its GPU list may include machines with another.
enum class HostCheck { On, Off };

/// Applies the exemptions `optional-library`, `variant`, `torch-extra`, `add-on` and `forward-compatibility`. With
/// `HostCheck::On`, it also fails x86-64 files on GPUs that exist only in Arm machines.
void apply_distribution_policy(const std::vector<DistributionFile>& files, const Gpus& gpus,
                               HostCheck host_check = HostCheck::On);

/// Exempts each of the `dependencies` that is architecture-specific on a GPU where one of the `dependents` is usable,
/// as its fatbin would be exempt in a statically linked file.
void exempt_architecture_specific_dependencies(const std::vector<CheckedFile*>& dependencies,
                                               const std::vector<CheckedFile*>& dependents);

}  // namespace cuda_arch
