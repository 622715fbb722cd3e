// Compute capabilities, the targets that code is built for, and the rule for which target is compatible with which GPU.
#pragma once

#include <vector>

#include "probe/cuda/version_number.h"

namespace cuda_arch {

/// The host processor of a build. Groups and presets include Jetson modules only on Arm.
enum class Platform : char { X86_64, Aarch64 };

enum class DeviceClass : char { Discrete, Jetson };

/// A row of probe/data/architectures.inc.
struct Architecture {
  ComputeCapability cc;
  const char* generation;
  DeviceClass device_class;
  CudaVersion first_cuda;                ///< The first toolkit that can target it.
  std::optional<CudaVersion> last_cuda;  ///< Empty while current toolkits can target it.
};

/// A range over the rows of probe/data/architectures.inc, in ascending order.
struct ArchitectureTable {
  const Architecture* begin() const;
  const Architecture* end() const;
};
constexpr ArchitectureTable kArchitectures;
/// Returns null if the table has no row for `cc`.
const Architecture* find_architecture(ComputeCapability cc);
bool is_jetson(ComputeCapability cc);
/// True for Jetson modules and for GB10.
inline bool is_only_on_arm(ComputeCapability cc) { return is_jetson(cc) || cc == ComputeCapability{12, 1}; }
ComputeCapability get_newest_capability();

/// Returns the compute capability under which the release `cuda` knows a chip: `cc`, unless the chip was renumbered.
ComputeCapability get_capability_in_release(ComputeCapability cc, CudaVersion cuda);
ComputeCapability get_original_capability(ComputeCapability cc);
ComputeCapability get_current_capability(ComputeCapability cc);
bool is_same_chip(ComputeCapability a, ComputeCapability b);

/// Returns the first toolkit that can target the chip under any of its numbers, or nothing if the table lacks it.
std::optional<CudaVersion> get_first_cuda(ComputeCapability cc);
/// Returns the last toolkit that can target the chip, or nothing while current toolkits can.
std::optional<CudaVersion> get_last_cuda(ComputeCapability cc);

/// `suffix` is 'a' or 'f'. Both return nothing for a baseline target, whose suffix is 0.
std::optional<ComputeCapability> get_first_capability_with_suffix(char suffix);
std::optional<CudaVersion> get_first_cuda_with_suffix(char suffix);
bool is_suffix_supported(ComputeCapability cc, char suffix);

enum class ImageKind : char { Cubin, Ptx, Lto, Tile, Unknown };

/// What one image was compiled for.
struct ArchTarget {
  ComputeCapability cc;
  char suffix = 0;  ///< 'a' (architecture-specific), 'f' (family-specific) or 0 (baseline).
  ImageKind kind = ImageKind::Cubin;
};
bool operator==(ArchTarget a, ArchTarget b);
/// Orders by compute capability, then with cubins before PTX, then by suffix.
bool operator<(ArchTarget a, ArchTarget b);

/// A sorted set. `insert_target` keeps it sorted.
using ArchSet = std::vector<ArchTarget>;
void insert_target(ArchSet& targets, ArchTarget target);
bool contains_target(const ArchSet& targets, ArchTarget target);
/// Whether every target has a suffix, apart from the baseline PTX that nvcc adds beside such a cubin.
bool is_architecture_specific(const ArchSet& targets);

/// Stands for every GPU that is newer than the table.
constexpr ComputeCapability kFutureGpu{99, 9};

enum class Compatibility { No, Disputed, Yes };
/// Whether `gpu` can load an image for `target`. `toolkit` is the one that built the image. The PTX version is a
/// separate condition: see `driver_supports_ptx`.
Compatibility get_compatibility(ArchTarget target, ComputeCapability gpu, std::optional<CudaVersion> driver = {},
                                std::optional<CudaVersion> toolkit = {});
bool is_compatibility_toolkit_dependent(ComputeCapability gpu);
/// Returns the target that the driver prefers among those that are certainly compatible with `gpu`.
std::optional<ArchTarget> find_best_target(const ArchSet& targets, ComputeCapability gpu,
                                           std::optional<CudaVersion> driver = {},
                                           std::optional<CudaVersion> toolkit = {});

/// Returns "90a".
std::string format_arch_number(ArchTarget target);
/// Returns "sm_90a", "compute_90" or "lto_90".
std::string format_nvcc_target(ArchTarget target);
/// Returns "sm_80 compute_80".
std::string format_nvcc_targets(const ArchSet& targets);
/// Returns "90a-real" or "90-virtual".
std::string format_cmake_target(ArchTarget target);
std::string format_cmake_targets(const ArchSet& targets, std::string_view separator = ";");

/// The suffix and the kinds of image that a list item names explicitly.
struct ImageRequest {
  char suffix = 0;
  bool cubin = false;
  bool ptx = false;
};
struct ArchSpec : ImageRequest {
  ComputeCapability cc;
};
/// Parses 8.6, 86, sm_86, SM 8.6, compute_86, 90a, 86-real, 86-virtual or 8.6+PTX.
std::optional<ArchSpec> parse_arch_spec(std::string_view text);

}  // namespace cuda_arch
