// How CUDA versions, driver releases and PTX versions relate. An unknown driver version is taken to be new enough.
#pragma once

#include "probe/cuda/version_number.h"

namespace cuda_arch {

struct Driver {
  std::optional<CudaVersion> cuda{};  ///< Empty if the driver is unknown, or newer than probe/data/releases.inc.
  std::string text{};                 ///< As it was written: "535.129.03" or "12.2". Empty if the driver is unknown.
};

/// Parses a driver version ("535.129.03") or a CUDA version ("12.2"). For any other `text`, the result's is empty.
Driver parse_driver(std::string_view text);
/// Returns "driver 535.129.03 (CUDA 12.2)", "a CUDA 12.2 driver" or "an unknown driver".
std::string describe_driver(const Driver& driver);
/// Returns "R550 (CUDA 12.4)": the oldest driver branch that supports `cuda`.
std::string format_driver_release(CudaVersion cuda);

/// Parses "12.4" or "12.4.131".
std::optional<CudaVersion> parse_cuda_version(std::string_view text);
/// Parses the version in the banner of an NVIDIA tool: "... release 12.4, V12.4.131".
std::optional<CudaVersion> parse_version_banner(std::string_view banner);
/// Returns the last version in probe/data/releases.inc.
CudaVersion get_newest_cuda();
/// Returns the target of nvcc without -arch. A version past the table has that of the table's last row.
ComputeCapability get_default_target(CudaVersion cuda);

/// Returns the PTX version that the toolkit `cuda` writes for every target, which is the newest that its driver reads.
PtxVersion get_ptx_version(CudaVersion cuda);
/// Returns the first CUDA version that reads `ptx`.
CudaVersion get_first_cuda_for_ptx(PtxVersion ptx);
bool driver_supports_ptx(std::optional<CudaVersion> driver, PtxVersion ptx);
/// Returns the oldest driver that runs the cubins of `toolkit`: since CUDA 11, the first of its major version.
CudaVersion get_minimum_driver(CudaVersion toolkit);
/// Returns the newest toolkit whose cubins `driver` runs, or nothing if it runs those of every toolkit in the table.
std::optional<CudaVersion> get_newest_toolkit_for_driver(std::optional<CudaVersion> driver);
bool driver_supports_toolkit(std::optional<CudaVersion> driver, CudaVersion toolkit);
/// The first driver that decompresses zstd images.
constexpr CudaVersion kFirstZstdDriver{12, 4};
inline bool driver_supports_zstd(std::optional<CudaVersion> driver) { return !driver || *driver >= kFirstZstdDriver; }

}  // namespace cuda_arch
