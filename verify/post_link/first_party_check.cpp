#include "verify/post_link/first_party_check.h"

namespace cuda_arch {
namespace {

Gpus find_unsupported_gpus(const CompatibilityChecker& checker, const Fatbin& fatbin, const Plan& plan) {
  Gpus unsupported;
  for (const Gpu& gpu : plan.gpus) {
    const FatbinStatus status = checker.get_fatbin_status(fatbin, gpu);
    // The device link will compile LTO-IR to a cubin.
    const bool awaits_link = status == FatbinStatus::Unverifiable && fatbin.role == FatbinRole::Relocatable;
    if (!is_loadable(status) && !awaits_link) unsupported.push_back(gpu);
  }
  return unsupported;
}

// Returns a planned cubin that the output of a device link lacks.
std::optional<ArchTarget> find_missing_cubin(const Fatbin& device_link, const Plan& plan) {
  for (const Gpu& gpu : plan.gpus) {
    if (gpu.image && gpu.image->kind == ImageKind::Cubin &&
        !find_best_target(get_fatbin_targets(device_link), gpu.cc, gpu.driver.cuda))
      return gpu.image;
  }
  return std::nullopt;
}

bool has_ptx_for(const Fatbin& fatbin, ArchTarget planned) {
  for (const FatbinEntry& entry : fatbin.entries) {
    const ArchTarget target = entry.image;
    if (target == planned || (target.kind == ImageKind::Ptx && target.suffix == 0 && target.cc <= planned.cc))
      return true;
  }
  return false;
}

std::optional<ArchTarget> find_missing_ptx(const Binary& binary, const Fatbin& fatbin, const Plan& plan) {
  // A cubin or PTX file holds one image, so it cannot have a fallback.
  if (binary.standalone && fatbin.entries.size() == 1 && fatbin.entries[0].offset == 0) return std::nullopt;
  for (const ArchTarget planned : plan.images) {
    if (planned.kind == ImageKind::Ptx && !has_ptx_for(fatbin, planned)) return planned;
  }
  return std::nullopt;
}

// `status` is that of `gpu`, one of the `unsupported` GPUs.
std::string describe_incompatibility(FatbinStatus status, const Gpus& unsupported, const Gpu& gpu) {
  const std::string gpus = format_gpus(unsupported);
  const std::string driver = describe_driver(gpu.driver);
  switch (status) {
    case FatbinStatus::NewPtx:
      return str_cat({"has only PTX for ", gpus, ", which ", driver, " is too old for (error 222)"});
    case FatbinStatus::NewCodec:
      return str_cat(
          {"is compressed with zstd, which ", driver, " of ", describe_gpu(gpu), " cannot decompress (error 200)"});
    case FatbinStatus::Dropped:
      return str_cat({"was omitted from the device link for ", gpus, " (error 209)"});
    case FatbinStatus::OlderPtx:
    case FatbinStatus::OldRelink:
      return str_cat({"has only PTX for ", gpus, " that ", driver, " may reject"});
    case FatbinStatus::Unverifiable:
      return str_cat({"cannot be checked for ", gpus, ": it has only LTO-IR or unknown kinds of image"});
    default:
      return str_cat({"has no image for ", gpus, " (error 209)"});
  }
}

}  // namespace

bool is_as_planned(const CompatibilityChecker& checker, const Fatbin& fatbin, const Plan& plan) {
  if (fatbin.role == FatbinRole::Linked) return !find_missing_cubin(fatbin, plan);
  return find_unsupported_gpus(checker, fatbin, plan).empty() &&
         (fatbin.role == FatbinRole::Embedded || !find_missing_ptx(checker.binary(), fatbin, plan));
}

void report_first_party_fatbin(std::string_view file, const CompatibilityChecker& checker, const Fatbin& fatbin,
                               const Plan& plan, ImageReport& report) {
  MessageList* messages = &report.plan_deviations;
  std::string problem;
  if (fatbin.role == FatbinRole::Linked) {
    if (const std::optional<ArchTarget> cubin = find_missing_cubin(fatbin, plan))
      problem = str_cat({"lost ", format_nvcc_target(*cubin), ", so the driver must link it again at each start"});
  } else if (const Gpus unsupported = find_unsupported_gpus(checker, fatbin, plan); !unsupported.empty()) {
    const Gpu& gpu = find_most_required_gpu(unsupported);
    const FatbinStatus status = checker.get_fatbin_status(fatbin, gpu);
    problem =
        str_cat({describe_incompatibility(status, unsupported, gpu), ".\n  ", format_toolkit_and_driver(plan, gpu)});
    if (is_required_gpu(gpu) && (status == FatbinStatus::Disputed || is_load_failure(status)))
      messages = &report.errors;
  } else if (const std::optional<ArchTarget> ptx = find_missing_ptx(checker.binary(), fatbin, plan)) {
    problem = str_cat({"lacks the planned PTX, ", format_cmake_target(*ptx), ", so it will not run on newer GPUs"});
  }
  // Naming a fatbin reads its symbols, which is unnecessary for a message that is only counted.
  const std::string name = messages->is_full() ? std::string() : checker.describe(fatbin);
  messages->add_message({file, ": ", name.empty() ? "a fatbin" : name, " ", problem, "\n  images: ",
                         fatbin.entries.empty() ? "none" : format_cmake_targets(get_fatbin_targets(fatbin))});
}

}  // namespace cuda_arch
