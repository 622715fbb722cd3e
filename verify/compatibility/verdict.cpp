#include "verify/compatibility/verdict.h"

namespace cuda_arch {
namespace {

struct VerdictInfo {
  Verdict verdict;
  const char* name;
  int severity;
};
constexpr VerdictInfo kVerdicts[] = {{Verdict::Runs, "runs", 0},
                                     {Verdict::Jit, "jit", 1},
                                     {Verdict::Partial, "partial", 2},
                                     {Verdict::Uncertain, "uncertain", 3},
                                     {Verdict::Fails, "fails", 4}};

const VerdictInfo& get_verdict_info(Verdict verdict) {
  const VerdictInfo* info = kVerdicts;
  while (info->verdict != verdict) ++info;
  return *info;
}

struct ExemptionInfo {
  Exemption exemption;
  const char* name;
  const char* description;
};
constexpr ExemptionInfo kExemptions[] = {
    {Exemption::None, "", ""},
    {Exemption::NewerGpus, "newer-gpus", "that code is for newer GPUs"},
    {Exemption::Suffixed, "suffixed", "that code is architecture-specific"},
    {Exemption::PerGeneration, "per-generation", "the file has separate code for each generation"},
    {Exemption::NvidiaLibrary, "nvidia-library", "NVIDIA's libraries select their kernels for each GPU"},
    {Exemption::Data, "data", "the program selects among its embedded images"},
    {Exemption::OptionalLibrary, "optional-library",
     "it is for other GPUs, and the distribution's main code is compatible"},
    {Exemption::Variant, "variant", "one of several files is selected at run time"},
    {Exemption::TorchExtra, "torch-extra", "PyTorch installs it, and uses it only for optional features"},
    {Exemption::AddOn, "add-on", "the distribution is documented to work without that code"},
    {Exemption::ForwardCompatibility, "forward-compatibility",
     "it runs if the forward-compatibility driver beside it is on the library path"},
};

const ExemptionInfo& get_exemption_info(Exemption exemption) {
  const ExemptionInfo* info = kExemptions;
  while (info->exemption != exemption) ++info;
  return *info;
}

}  // namespace

CudaError get_load_error(FatbinStatus status) {
  switch (status) {
    case FatbinStatus::Missing:
    case FatbinStatus::Dropped:
      return CudaError::NoImage;
    case FatbinStatus::NewPtx:
      return CudaError::NewPtx;
    case FatbinStatus::NewCodec:
      return CudaError::InvalidImage;
    default:
      return CudaError::None;
  }
}

const char* format_verdict(Verdict verdict) { return get_verdict_info(verdict).name; }
int get_severity(Verdict verdict) { return get_verdict_info(verdict).severity; }

int get_severity(FatbinStatus status) {
  constexpr FatbinStatus kBestFirst[] = {FatbinStatus::Cubin,    FatbinStatus::Ptx,       FatbinStatus::Disputed,
                                         FatbinStatus::OlderPtx, FatbinStatus::OldRelink, FatbinStatus::Unverifiable,
                                         FatbinStatus::Missing,  FatbinStatus::Dropped,   FatbinStatus::NewPtx,
                                         FatbinStatus::NewCodec};
  int severity = 0;
  while (kBestFirst[severity] != status) ++severity;
  return severity;
}

const char* get_exemption_name(Exemption exemption) { return get_exemption_info(exemption).name; }
const char* get_exemption_description(Exemption exemption) { return get_exemption_info(exemption).description; }

}  // namespace cuda_arch
