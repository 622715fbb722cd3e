#include "probe/cuda/version.h"

namespace cuda_arch {
namespace {

struct CudaRelease {
  CudaVersion cuda;
  PtxVersion ptx;
  int driver_branch;
  ComputeCapability default_target;
};

constexpr CudaRelease kCudaReleases[] = {
#include "probe/data/releases.inc"
};
constexpr CudaRelease kNewestRelease = kCudaReleases[sizeof kCudaReleases / sizeof kCudaReleases[0] - 1];
// Versions past the table are extrapolated: CUDA 13.2 generates PTX 9.2.
constexpr int kPtxMajorVersionOffset = 4;

// Returns the first release that is not older than `cuda`, or null if `cuda` is past the table.
const CudaRelease* find_cuda_release(CudaVersion cuda) {
  for (const CudaRelease& release : kCudaReleases) {
    if (release.cuda >= cuda) return &release;
  }
  return nullptr;
}

// Returns the CUDA version that the driver `branch`.`minor` supports, or nothing if `branch` is past the table.
std::optional<CudaVersion> get_cuda_for_driver_branch(int branch, int minor) {
  if (branch >= kNewestRelease.driver_branch + 5) return std::nullopt;
  // R540 exists only on Jetson. It supports CUDA 12.2 before 540.4, and CUDA 12.6 from 540.4 on.
  if (branch == 540 && minor >= 4) return CudaVersion{12, 6};
  CudaVersion cuda{7, 0};
  for (const CudaRelease& release : kCudaReleases) {
    if (release.driver_branch <= branch) cuda = release.cuda;
  }
  return cuda;
}

}  // namespace

std::optional<CudaVersion> parse_cuda_version(std::string_view text) {
  const int major = parse_int(consume_token(text, "."));
  const int minor = text.empty() ? 0 : parse_int(consume_token(text, "."));
  const bool is_valid = major >= 7 && major < 30 && minor >= 0 && minor < 100 && (text.empty() || parse_int(text) >= 0);
  if (!is_valid) return std::nullopt;
  return CudaVersion{major, minor};
}

std::optional<CudaVersion> parse_version_banner(std::string_view banner) {
  constexpr std::string_view kPrefix = "release ";
  const size_t offset = banner.find(kPrefix);
  if (offset == std::string_view::npos) return std::nullopt;
  banner.remove_prefix(offset + kPrefix.size());
  return parse_cuda_version(consume_token(banner, ","));
}

CudaVersion get_newest_cuda() { return kNewestRelease.cuda; }

Driver parse_driver(std::string_view text) {
  // Windows reports driver 536.23 as "31.0.15.3623".
  if (text.size() == 12 && text.substr(2, 4) == ".0.1" && text[7] == '.') {
    return parse_driver(str_cat({text.substr(6, 1), text.substr(8, 2), ".", text.substr(10)}));
  }
  std::string_view rest = text;
  if (!remove_prefix(rest, "R")) remove_prefix(rest, "r");
  const int branch = parse_int(consume_token(rest, "."));
  const int minor = rest.empty() ? 0 : parse_int(consume_token(rest, "."));
  if (branch >= 300 && branch < 2000 && minor >= 0 && (rest.empty() || parse_int(rest) >= 0)) {
    return {get_cuda_for_driver_branch(branch, minor), str_cat({text})};
  }
  const std::optional<CudaVersion> cuda = parse_cuda_version(text);
  return {cuda, cuda ? format_version(*cuda) : std::string()};
}

std::string describe_driver(const Driver& driver) {
  if (driver.text.empty()) return "an unknown driver";
  if (!driver.cuda) return str_cat({"driver ", driver.text});
  const std::string cuda = format_version(*driver.cuda);
  if (driver.text == cuda) return str_cat({"a CUDA ", cuda, " driver"});
  return str_cat({"driver ", driver.text, " (CUDA ", cuda, ")"});
}

std::string format_driver_release(CudaVersion cuda) {
  const CudaRelease* release = find_cuda_release(cuda);
  if (release == nullptr) return str_cat({"one for CUDA ", format_version(cuda)});
  return str_cat({"R", release->driver_branch, " (CUDA ", format_version(release->cuda), ")"});
}

std::optional<CudaVersion> get_newest_toolkit_for_driver(std::optional<CudaVersion> driver) {
  std::optional<CudaVersion> newest;
  for (const CudaRelease& release : kCudaReleases) {
    if (!driver_supports_toolkit(driver, release.cuda)) return newest;
    newest = release.cuda;
  }
  return std::nullopt;
}

ComputeCapability get_default_target(CudaVersion cuda) {
  const CudaRelease* release = find_cuda_release(cuda);
  return release != nullptr ? release->default_target : kNewestRelease.default_target;
}

PtxVersion get_ptx_version(CudaVersion cuda) {
  const CudaRelease* release = find_cuda_release(cuda);
  if (release != nullptr) return release->ptx;
  return {cuda.major_version - kPtxMajorVersionOffset, cuda.minor_version};
}

CudaVersion get_first_cuda_for_ptx(PtxVersion ptx) {
  for (const CudaRelease& release : kCudaReleases) {
    if (release.ptx >= ptx) return release.cuda;
  }
  return {ptx.major_version + kPtxMajorVersionOffset, ptx.minor_version};
}

bool driver_supports_ptx(std::optional<CudaVersion> driver, PtxVersion ptx) {
  return !driver || ptx <= get_ptx_version(*driver);
}

CudaVersion get_minimum_driver(CudaVersion toolkit) {
  return toolkit.major_version < 11 ? toolkit : CudaVersion{toolkit.major_version, 0};
}

bool driver_supports_toolkit(std::optional<CudaVersion> driver, CudaVersion toolkit) {
  return !driver || *driver >= get_minimum_driver(toolkit);
}

}  // namespace cuda_arch
