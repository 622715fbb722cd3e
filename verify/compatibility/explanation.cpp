// The `reason` of a compatibility result.

#include "verify/compatibility/checker.h"

namespace cuda_arch {
namespace {

std::string format_jit_source(const ArchSet& targets, const Gpu& gpu) {
  const std::optional<ArchTarget> best = find_best_target(targets, gpu.cc, gpu.driver.cuda);
  return best && best->kind == ImageKind::Ptx ? str_cat({format_nvcc_target(*best), " PTX"}) : "it";
}

}  // namespace

// Only some fatbins of a streamed file can still be read, so more are tried while no name is found.
std::string CompatibilityChecker::format_fatbin_names(const std::vector<const Fatbin*>& fatbins) {
  constexpr size_t kMaxNameCount = 3;
  constexpr size_t kMaxAttemptCount = 24;
  // If every fatbin of a large file is incompatible, one name is enough.
  const size_t name_count = fatbins.size() == fatbins_.size() && fatbins_.size() > kMaxNameCount ? 1 : kMaxNameCount;
  std::vector<std::string_view> names;
  std::string text;
  for (size_t i = 0; i < fatbins.size() && (i < name_count || (names.empty() && i < kMaxAttemptCount)); ++i) {
    const auto [entry, is_new] = names_.try_emplace(fatbins[i]);
    if (is_new) entry->second = describe(*fatbins[i]);
    bool is_redundant = entry->second.empty();
    for (const std::string_view name : names) is_redundant = is_redundant || name == entry->second;
    if (is_redundant) continue;
    names.emplace_back(entry->second);
    append_list_item(text, "; ", {entry->second});
  }
  return text;
}

void CompatibilityChecker::explain_result(const Gpu& gpu, const DecidingFatbins& deciding, Wording wording,
                                          CompatibilityResult& result) {
  ArchSet targets;
  PtxVersion ptx;
  for (const Fatbin* fatbin : deciding.fatbins) {
    for (const FatbinEntry& entry : fatbin->entries) {
      insert_target(targets, entry.image);
      if (entry.ptx_version && *entry.ptx_version > ptx && get_compatibility(entry.image, gpu.cc) == Compatibility::Yes)
        ptx = *entry.ptx_version;
    }
  }
  const size_t count = deciding.fatbins.size();
  const std::string subject = fatbins_.size() == 1 ? "its code" : str_cat({count, " of ", fatbins_.size(), " fatbins"});
  const std::string have = str_cat({subject, count == 1 ? " has " : " have "});
  const std::string target_names = targets.empty() ? "no image at all" : format_nvcc_targets(targets);
  const std::string cc = format_version(gpu.cc);
  const std::string driver = describe_driver(gpu.driver);
  switch (deciding.status) {
    case FatbinStatus::Cubin:
      result.reason = str_cat({"every fatbin has a cubin for ", cc});
      break;
    case FatbinStatus::Ptx:
      result.reason = str_cat({have, "no linked cubin for ", cc, ": the driver JIT-compiles ",
                               format_jit_source(targets, gpu), " on first use"});
      break;
    case FatbinStatus::Disputed:
      result.reason =
          str_cat({have, "only cubins for other 8.x GPUs, and NVIDIA's documentation and tools disagree on whether ",
                   cc, " loads them"});
      break;
    case FatbinStatus::OlderPtx:
      result.reason = str_cat(
          {have, "PTX for ", cc, " that is too new for ", driver, ", which may not try the older PTX beside it"});
      break;
    case FatbinStatus::OldRelink:
      result.reason = str_cat(
          {have, "only relocatable PTX of 7.5 or lower, which drivers before R575 have failed to link for ", cc});
      break;
    case FatbinStatus::Unverifiable:
      result.reason =
          str_cat({have, "only LTO-IR or unknown images for ", cc, ": they run only if they are linked first"});
      break;
    case FatbinStatus::Missing:
      result.reason = str_cat({have, "no image for ", cc, ", only ", target_names});
      break;
    case FatbinStatus::Dropped:
      result.reason =
          str_cat({"the device link for ", format_nvcc_target(find_linked_cubin(gpu).value_or(ArchTarget{gpu.cc})),
                   " omitted ", subject, ", built for ", target_names});
      break;
    case FatbinStatus::NewPtx:
      result.required_driver = get_first_cuda_for_ptx(ptx);
      result.reason =
          str_cat({have, "only PTX for ", cc, ", of version ", format_version(ptx), ", and ", driver, " reads up to ",
                   format_version(get_ptx_version(gpu.driver.cuda.value_or(get_newest_cuda())))});
      break;
    case FatbinStatus::NewCodec:
      result.required_driver = kFirstZstdDriver;
      result.reason = str_cat({have, "images compressed with zstd, which ", driver, " cannot decompress"});
      break;
  }
  const std::string names =
      is_load_failure(deciding.status) && wording == Wording::Full ? format_fatbin_names(deciding.fatbins) : "";
  if (!names.empty()) str_append(result.reason, {": ", names});
  if (!deciding.exemption_descriptions.empty()) str_append(result.reason, {" (", deciding.exemption_descriptions, ")"});
}

}  // namespace cuda_arch
