// The results of a compatibility check. docs/verdicts.md defines them.
#pragma once

#include "probe/cuda/cuda_error.h"
#include "probe/cuda/version.h"

namespace cuda_arch {

/// The status of one fatbin on one GPU.
enum class FatbinStatus : char {
  Cubin,
  Ptx,
  Disputed,      ///< NVIDIA's documentation and tools disagree about its only candidate image.
  OlderPtx,      ///< Its best PTX is too new for the driver, which may not try the older PTX beside it.
  OldRelink,     ///< It has only relocatable PTX for 7.5 or lower, which drivers before R575 fail to link on Blackwell.
  Unverifiable,  ///< It has only LTO-IR, or an unknown kind of image.
  Missing,       ///< It has no compatible image: error 209.
  Dropped,       ///< The device link omitted it from the cubin for this GPU: error 209.
  NewPtx,        ///< Its PTX is too new for the driver: error 222.
  NewCodec,      ///< The driver cannot decompress it: error 200.
};
/// Whether the driver certainly loads a fatbin with this status.
constexpr bool is_loadable(FatbinStatus status) { return status == FatbinStatus::Cubin || status == FatbinStatus::Ptx; }
/// Returns the error with which the driver certainly rejects a fatbin with this status, or `CudaError::None`.
CudaError get_load_error(FatbinStatus status);
inline bool is_load_failure(FatbinStatus status) { return get_load_error(status) != CudaError::None; }

/// Returns a number that is higher for a worse status.
int get_severity(FatbinStatus status);

/// The status of one file on one GPU.
enum class Verdict { Runs, Jit, Partial, Uncertain, Fails };
/// Returns "runs", "jit", "partial", "uncertain" or "fails".
const char* format_verdict(Verdict verdict);
/// Returns a number that is higher for a worse verdict.
int get_severity(Verdict verdict);
inline bool is_worse(Verdict a, Verdict b) { return get_severity(a) > get_severity(b); }
inline Verdict get_worse_verdict(Verdict a, Verdict b) { return is_worse(b, a) ? b : a; }
/// True for `Runs`, `Jit` and `Partial`.
inline bool is_usable(Verdict verdict) { return verdict != Verdict::Uncertain && verdict != Verdict::Fails; }

/// Why incompatible code does not make a file fail.
enum class Exemption : char {
  None,
  NewerGpus,
  Suffixed,
  PerGeneration,
  NvidiaLibrary,
  Data,
  OptionalLibrary,
  Variant,
  TorchExtra,
  AddOn,
  ForwardCompatibility,
};
/// Returns the value of the JSON key `excuse`, such as "newer-gpus", or "" for `None`.
const char* get_exemption_name(Exemption exemption);
/// Returns a clause such as "that code is for newer GPUs".
const char* get_exemption_description(Exemption exemption);

struct CompatibilityResult {
  Verdict verdict = Verdict::Runs;
  CudaError error = CudaError::None;             ///< Set if the verdict is `Fails`.
  std::optional<CudaVersion> required_driver{};  ///< The oldest driver without the error, if the driver causes it.
  size_t fatbins = 0;                            ///< The number of fatbins with code.
  size_t missing = 0;                            ///< The number of those that the driver rejects.
  Exemption exemption = Exemption::None;
  Verdict with_new_driver = Verdict::Fails;  ///< The verdict with `required_driver`.
  std::string reason{};                      ///< Names the first few incompatible fatbins.
};

}  // namespace cuda_arch
