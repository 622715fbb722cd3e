#include "verify/compatibility/checker.h"

namespace cuda_arch {
namespace {

bool is_embedded_lto(const Fatbin& fatbin) {
  for (const FatbinEntry& entry : fatbin.entries) {
    if (entry.image.kind != ImageKind::Lto) return false;
  }
  return fatbin.role == FatbinRole::Embedded;
}

Verdict get_fatbin_verdict(FatbinStatus status, Exemption exemption) {
  if (exemption != Exemption::None) return Verdict::Partial;
  if (is_load_failure(status)) return Verdict::Fails;
  if (!is_loadable(status)) return Verdict::Uncertain;
  return status == FatbinStatus::Ptx ? Verdict::Jit : Verdict::Runs;
}

}  // namespace

CompatibilityChecker::CompatibilityChecker(const Binary& binary, Decompressor decompress)
    : binary_(binary), decompress_(decompress), group_indices_(binary.fatbins.size()), evidence_(binary, decompress) {
  select_fatbins();
  summary_ = summarize_arch_sets(fatbins_, binary.nvidia != nullptr);
  for (size_t i = 0; i < summary_.groups.size(); ++i) {
    has_ordinary_code_ = has_ordinary_code_ || !summary_.groups[i].is_embedded;
    for (const Fatbin* fatbin : summary_.groups[i].fatbins) group_indices_[fatbin - binary.fatbins.data()] = i;
  }
}

void CompatibilityChecker::select_fatbins() {
  constexpr size_t kMaxDeviceLinkCount = 64;
  bool has_link_inputs = false;
  for (const Fatbin& fatbin : binary_.fatbins)
    has_link_inputs = has_link_inputs || fatbin.role == FatbinRole::Relocatable;
  std::vector<const Fatbin*> embedded_lto;
  Source* open_source = nullptr;
  for (const Fatbin& fatbin : binary_.fatbins) {
    Source* source = &binary_.sections[fatbin.section_index].bytes.source();
    if (open_source != nullptr && open_source != source) open_source->release_resources();
    open_source = source;
    if (fatbin.role == FatbinRole::Linked && has_link_inputs) {
      if (device_links_.size() < kMaxDeviceLinkCount) device_links_.push_back(get_fatbin_targets(fatbin));
    } else if (has_code(binary_, fatbin, decompress_)) {
      (is_embedded_lto(fatbin) ? embedded_lto : fatbins_).push_back(&fatbin);
    }
  }
  // Embedded LTO-IR is input to nvJitLink, and is not loaded. It decides the verdict only in a file with no other code.
  if (fatbins_.empty()) fatbins_ = embedded_lto;
}

ArchSet CompatibilityChecker::collect_targets() const {
  ArchSet targets;
  for (const FatbinGroup& group : summary_.groups) {
    for (const ArchTarget target : group.targets) insert_target(targets, target);
  }
  for (const ArchSet& link : device_links_) {
    for (const ArchTarget target : link) insert_target(targets, target);
  }
  return targets;
}

std::optional<CudaVersion> CompatibilityChecker::get_toolkit_version() const {
  if (!is_toolkit_detected_) toolkit_ = detect_toolkit_version(binary_, decompress_);
  is_toolkit_detected_ = true;
  return toolkit_;
}

// Each fatbin has a verdict, and the file has the worst of them.
CompatibilityResult CompatibilityChecker::evaluate_fatbins(const Gpu& gpu, Policy policy, DecidingFatbins& deciding) {
  const auto get_group_index = [this](const Fatbin* fatbin) { return group_indices_[fatbin - binary_.fatbins.data()]; };
  std::vector<FatbinStatus> statuses;
  std::vector<GroupStatus> group_statuses(summary_.groups.size());
  for (const Fatbin* fatbin : fatbins_) {
    const FatbinStatus status = statuses.emplace_back(get_fatbin_status(*fatbin, gpu));
    if (!is_load_failure(status)) group_statuses[get_group_index(fatbin)].is_compatible = true;
    if (status == FatbinStatus::Cubin) group_statuses[get_group_index(fatbin)].has_cubin = true;
  }
  const ExemptionRules rules(policy, binary_.nvidia, summary_, group_statuses, gpu.cc, evidence_);
  CompatibilityResult result;
  result.fatbins = fatbins_.size();
  deciding = {};
  for (size_t i = 0; i < fatbins_.size(); ++i) {
    Exemption exemption = Exemption::None;
    if (is_load_failure(statuses[i])) {
      ++result.missing;
      exemption = rules.find_exemption(summary_.groups[get_group_index(fatbins_[i])], *fatbins_[i], statuses[i]);
    }
    const Verdict verdict = get_fatbin_verdict(statuses[i], exemption);
    const FatbinStatus status = exemption != Exemption::None ? FatbinStatus::Missing : statuses[i];
    if (verdict != result.verdict || status != deciding.status) {
      if (verdict != result.verdict ? !is_worse(verdict, result.verdict)
                                    : get_severity(status) < get_severity(deciding.status))
        continue;
      result.verdict = verdict;
      result.exemption = exemption;
      deciding = {status};
    }
    deciding.fatbins.push_back(fatbins_[i]);
    if (exemption != Exemption::None &&
        !contains(deciding.exemption_descriptions, get_exemption_description(exemption)))
      append_list_item(deciding.exemption_descriptions, ", or ", {get_exemption_description(exemption)});
  }
  if (result.verdict == Verdict::Fails) result.error = get_load_error(deciding.status);
  return result;
}

// The CUDA runtime rejects an old driver before it loads any image. A standalone image has no runtime, but a driver of
// an older major version cannot load its cubins.
void CompatibilityChecker::check_runtime_version(const Gpu& gpu, CompatibilityResult& result) const {
  const std::optional<CudaVersion> driver = gpu.driver.cuda;
  if (!driver) return;
  const std::optional<CudaVersion> runtime = binary_.runtime ? binary_.runtime : get_toolkit_version();
  if (!runtime || driver_supports_toolkit(driver, *runtime)) return;
  if (binary_.standalone) {
    const std::optional<ArchTarget> best = find_best_target(collect_targets(), gpu.cc, driver);
    if (!best || best->kind != ImageKind::Cubin) return;
  }
  const std::string missing_images = result.error == CudaError::NoImage ? str_cat({"; also, ", result.reason}) : "";
  result.verdict = Verdict::Fails;
  result.exemption = Exemption::None;
  result.error = binary_.standalone ? CudaError::InvalidImage : CudaError::InsufficientDriver;
  const CudaVersion minimum_driver = get_minimum_driver(*runtime);
  if (!result.required_driver || *result.required_driver < minimum_driver) result.required_driver = minimum_driver;
  result.reason = str_cat({"it was built with CUDA ", runtime->major_version, ", and ", describe_driver(gpu.driver),
                           " is too old for that", missing_images});
}

CompatibilityResult CompatibilityChecker::check(const Gpu& gpu, Policy policy, Wording wording) {
  DecidingFatbins deciding;
  CompatibilityResult result = evaluate_fatbins(gpu, policy, deciding);
  explain_result(gpu, deciding, wording, result);
  check_runtime_version(gpu, result);
  if (result.required_driver) {
    Gpu updated = gpu;
    updated.driver = {};
    result.with_new_driver = evaluate_fatbins(updated, policy, deciding).verdict;
  }
  return result;
}

}  // namespace cuda_arch
