// The status of one fatbin on one GPU. No policy applies here.

#include "verify/compatibility/checker.h"

namespace cuda_arch {
namespace {

// Tile IR and LTO-IR can be compiled for the same GPUs as PTX.
ArchTarget get_loadable_target(ArchTarget target) {
  return target.kind == ImageKind::Cubin ? target : ArchTarget{target.cc, target.suffix, ImageKind::Ptx};
}

// Returns why `driver` cannot read `entry`, or nothing if it can.
std::optional<FatbinStatus> find_driver_limitation(const FatbinEntry& entry, std::optional<CudaVersion> driver) {
  constexpr CudaVersion kFirstTileDriver{13, 1};
  const ImageKind kind = entry.image.kind;
  if (kind == ImageKind::Ptx && entry.ptx_version && !driver_supports_ptx(driver, *entry.ptx_version))
    return FatbinStatus::NewPtx;
  if (kind == ImageKind::Tile && driver && *driver < kFirstTileDriver) return FatbinStatus::Unverifiable;
  if (entry.codec == Codec::Zstd && !driver_supports_zstd(driver)) return FatbinStatus::NewCodec;
  return std::nullopt;
}

bool triggers_relink_bug(const Fatbin& fatbin, const Gpu& gpu) {
  constexpr CudaVersion kFirstFixedDriver{12, 9};
  if (gpu.cc.major_version < 10 || !gpu.driver.cuda || *gpu.driver.cuda >= kFirstFixedDriver) return false;
  const std::optional<ArchTarget> best = find_best_target(get_fatbin_targets(fatbin), gpu.cc, gpu.driver.cuda);
  return best && best->kind == ImageKind::Ptx && best->cc <= ComputeCapability{7, 5};
}

}  // namespace

FatbinStatus CompatibilityChecker::get_unlinked_status(const Fatbin& fatbin, const Gpu& gpu) const {
  const std::optional<CudaVersion> driver = gpu.driver.cuda;
  const std::optional<CudaVersion> toolkit =
      is_compatibility_toolkit_dependent(gpu.cc) ? get_toolkit_version() : std::nullopt;
  FatbinStatus best = FatbinStatus::Missing;
  FatbinStatus rejection = FatbinStatus::Missing;
  std::optional<ComputeCapability> newest_readable_ptx;
  std::optional<ComputeCapability> newest_rejected_ptx;
  for (const FatbinEntry& entry : fatbin.entries) {
    const ArchTarget target = entry.image;
    const Compatibility compatibility = target.kind == ImageKind::Unknown
                                            ? Compatibility::Yes
                                            : get_compatibility(get_loadable_target(target), gpu.cc, driver, toolkit);
    if (compatibility == Compatibility::No) continue;
    const std::optional<FatbinStatus> limitation = find_driver_limitation(entry, driver);
    FatbinStatus status = limitation.value_or(FatbinStatus::Cubin);
    if (target.kind == ImageKind::Unknown || target.kind == ImageKind::Lto) {
      // A program links its embedded LTO-IR itself.
      const bool is_linked_by_program =
          target.kind == ImageKind::Lto && fatbin.role == FatbinRole::Embedded && has_ordinary_code_;
      status = is_linked_by_program ? FatbinStatus::Ptx : FatbinStatus::Unverifiable;
    } else if (is_load_failure(status)) {
      // The driver prefers a compatible cubin to any PTX, even if it cannot read the cubin.
      if (target.kind == ImageKind::Cubin) return status;
      if (rejection != FatbinStatus::NewPtx) rejection = status;
      if (newest_rejected_ptx < target.cc) newest_rejected_ptx = target.cc;
      continue;
    } else if (!limitation && target.kind != ImageKind::Cubin) {
      status = FatbinStatus::Ptx;
      if (newest_readable_ptx < target.cc) newest_readable_ptx = target.cc;
    } else if (compatibility == Compatibility::Disputed) {
      status = FatbinStatus::Disputed;
    }
    if (best == FatbinStatus::Missing || get_severity(status) < get_severity(best)) best = status;
  }
  if (best == FatbinStatus::Ptx && newest_rejected_ptx > newest_readable_ptx) return FatbinStatus::OlderPtx;
  const bool has_candidate = best != FatbinStatus::Missing && best != FatbinStatus::Unverifiable;
  return has_candidate || rejection == FatbinStatus::Missing ? best : rejection;
}

std::optional<ArchTarget> CompatibilityChecker::find_linked_cubin(const Gpu& gpu) const {
  std::optional<ArchTarget> oldest;
  for (const ArchSet& link : device_links_) {
    const std::optional<ArchTarget> cubin = find_best_target(link, gpu.cc, gpu.driver.cuda);
    if (!cubin) return std::nullopt;
    if (!oldest || cubin->cc < oldest->cc) oldest = cubin;
  }
  return oldest;
}

FatbinStatus CompatibilityChecker::get_fatbin_status(const Fatbin& fatbin, const Gpu& gpu) const {
  const FatbinStatus status = get_unlinked_status(fatbin, gpu);
  if (fatbin.role != FatbinRole::Relocatable) return status;
  const FatbinStatus relinked_status =
      status == FatbinStatus::Ptx && triggers_relink_bug(fatbin, gpu) ? FatbinStatus::OldRelink : status;
  if (device_links_.empty()) return relinked_status;
  // The file does not record which device link had this object as an input, so any of them may have.
  bool driver_relinks = false;
  for (const ArchSet& link : device_links_) {
    const std::optional<ArchTarget> cubin = find_best_target(link, gpu.cc, gpu.driver.cuda);
    driver_relinks = driver_relinks || !cubin;
    for (const FatbinEntry& entry : fatbin.entries) {
      // nvlink compiles PTX and LTO-IR itself, so the driver's version does not matter.
      if (cubin && get_compatibility(get_loadable_target(entry.image), cubin->cc) != Compatibility::No)
        return status == FatbinStatus::NewCodec ? status : FatbinStatus::Cubin;
    }
  }
  if (!driver_relinks) return is_load_failure(status) ? FatbinStatus::Missing : FatbinStatus::Dropped;
  // Without a compatible linked cubin, the driver links the objects again. It does not accept LTO-IR.
  if (status == FatbinStatus::Unverifiable) return FatbinStatus::Missing;
  return status == FatbinStatus::Cubin ? FatbinStatus::Ptx : relinked_status;
}

}  // namespace cuda_arch
