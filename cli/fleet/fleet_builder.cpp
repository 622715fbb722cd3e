#include "cli/fleet/fleet_builder.h"

#include "cli/util/formatters.h"
#include "cli/util/text_format.h"
#include "probe/base/error.h"
#include "probe/gpu_list/fleet_file.h"
#include "probe/gpu_list/gpu_list.h"

namespace cuda_arch {
namespace {

constexpr size_t kMaxReportedErrorCount = 10;

// The fast path for the usual large input, which is only nvidia-smi's CSV from many machines. Returns no GPUs for any
// other `text`.
Gpus try_parse_fleet_csv(std::string_view text, const std::string& source) {
  try {
    const bool is_normalized = !text.contains('\033') && !text.contains("\xC2\xA0");
    return text.starts_with("name") && is_normalized ? parse_fleet(text, source, make_newest_toolkit()) : Gpus();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

FleetBuilder::FleetBuilder(const std::vector<std::string>& name_overrides) {
  for (const std::string& entry : name_overrides) {
    const size_t equals = entry.rfind('=');
    const GpuList list =
        equals == std::string::npos ? GpuList() : parse_gpu_list(entry.substr(equals + 1), {make_newest_toolkit()});
    if (equals == 0 || list.gpus.empty() || !is_physical_gpu(list.gpus[0])) {
      throw_error(ExitCode::BadInput, std::format("--name \"{}\" is not WHAT=GPU.\n  For example: --name node07=A100",
                                                  sanitize_for_terminal(entry)));
    }
    name_overrides_[to_lower(entry.substr(0, equals))] = list.gpus;
  }
}

const CatalogMatch& FleetBuilder::find_product_cached(std::string_view name) {
  const auto [entry, inserted] = match_cache_.try_emplace(std::string(name));
  if (inserted) entry->second = find_gpu(name);
  return entry->second;
}

void FleetBuilder::add_gpu(Gpu gpu) {
  const CatalogMatch& match = find_product_cached(gpu.name);
  if (match.cc && is_same_chip(*match.cc, gpu.cc) && !gpu.name.ends_with("...")) gpu.name = match.name;
  capabilities_.insert(get_current_capability(gpu.cc));
  gpus_.push_back({sanitize_for_terminal(gpu.name), gpu.cc, GpuOrigin::Named, gpu.driver, {}, gpu.runner});
}

void FleetBuilder::append_record_error(const GpuRecord& record, std::string_view cause) {
  const std::string& key = record.node.empty() ? record.name : record.node;
  error_text_ += std::format(
      "{}: {}{}{}\n", record.position,
      record.node.empty() ? "" : std::format("node {}: ", sanitize_for_terminal(record.node)), cause,
      key.empty() ? "" : std::format("\n  To specify its GPU: --name {}", quote_shell_argument(key + "=A100")));
}

void FleetBuilder::add_record(const GpuRecord& record) {
  for (const std::string& key : {to_lower(record.node), to_lower(record.name)}) {
    const auto entry = name_overrides_.find(key);
    if (entry == name_overrides_.end()) continue;
    for (const Gpu& gpu : entry->second) add_gpu({gpu.name, gpu.cc, GpuOrigin::Named, record.driver});
    return;
  }
  const CatalogMatch& match = find_product_cached(record.name);
  const std::optional<ComputeCapability> cc = record.cc ? record.cc : match.cc;
  const bool is_plausible =
      cc && (find_architecture(*cc) != nullptr || is_future_gpu(record.name, *cc, record.driver.text));
  if (cc && is_plausible && !is_contradiction(match, *cc))
    return add_gpu({record.name, *cc, GpuOrigin::Named, record.driver});
  if (++error_count_ > kMaxReportedErrorCount) return;
  if (!cc) {
    return append_record_error(record, record.name.empty() ? "a GPU is listed without a model name."
                                                           : explain_no_match(record.name, match).cause);
  }
  append_record_error(record, is_plausible ? explain_contradiction(record.name, match, *cc)
                                           : std::format("{} is not a known compute capability.", *cc));
}

void FleetBuilder::add_error(const std::string& position, std::string_view message) {
  if (++error_count_ <= kMaxReportedErrorCount)
    error_text_ += std::format("{}{}{}\n", position, position.empty() ? "" : ": ", message);
}

void FleetBuilder::parse_input(std::string_view text, const std::string& source) {
  if (const Gpus gpus = try_parse_fleet_csv(text, source); !gpus.empty()) {
    for (const Gpu& gpu : gpus) add_gpu(gpu);
    return;
  }
  std::string normalized(text);
  bool has_known_format = extract_kubernetes_json(normalized, source, *this);
  normalized = normalize_terminal_text(normalized);
  FleetInput input = split_input(normalized, source);
  for (const auto parse_format :
       {parse_kubernetes_text, parse_tool_errors, parse_nvidia_smi, parse_device_reports, parse_slurm}) {
    has_known_format = parse_format(input, *this) || has_known_format;
  }
  parse_remaining_rows(input, has_known_format, *this);
}

Gpus FleetBuilder::get_merged_gpus() const {
  if (error_count_ != 0) {
    std::string message(trim_whitespace(error_text_));
    if (error_count_ > kMaxReportedErrorCount)
      message += std::format("\n... and {} more.", error_count_ - kMaxReportedErrorCount);
    throw_error(ExitCode::BadInput, message);
  }
  if (gpus_.empty()) {
    throw_error(
        ExitCode::BadInput,
        "The input lists no NVIDIA GPU.\n"
        "  Check that the input includes the GPU nodes (sinfo -a; a pool that is scaled to zero has no nodes).");
  }
  return merge_gpus(gpus_);
}

}  // namespace cuda_arch
