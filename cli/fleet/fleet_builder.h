// Builds a fleet (a GPU inventory) from the output of cluster and diagnostic tools: see docs/fleets.md.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "cli/fleet/lines.h"
#include "probe/cuda/gpu.h"
#include "probe/gpu_list/catalog.h"

namespace cuda_arch {

/// One GPU as an input describes it, before the catalog lookup.
struct GpuRecord {
  std::string position;  ///< "nodes.txt:12" or "nodes.json".
  std::string node{};
  std::string name{};
  std::optional<ComputeCapability> cc{};  ///< Empty if the input does not specify it.
  Driver driver{};
};

class FleetBuilder {
 public:
  /// Each of `name_overrides` is a value of --name: WHAT=GPU, where WHAT is a node name or a product name.
  explicit FleetBuilder(const std::vector<std::string>& name_overrides);

  /// `text` may mix formats. Each line that could name a GPU is either parsed or recorded as an error.
  void parse_input(std::string_view text, const std::string& source);
  /// Returns the GPUs, with equal ones merged into one that has their oldest driver. Throws `Error` if an error was
  /// recorded or if there is no GPU.
  Gpus get_merged_gpus() const;
  const std::set<std::string>& get_notes() const { return notes_; }

  /// Identifies the GPU of `record` and adds it, or records an error.
  void add_record(const GpuRecord& record);
  const CatalogMatch& find_product_cached(std::string_view name);
  void add_note(std::string_view line) { notes_.emplace(line); }
  void add_gpu(Gpu gpu);
  /// `position` is empty if `message` includes the position.
  void add_error(const std::string& position, std::string_view message);
  bool has_capability(ComputeCapability cc) const { return capabilities_.contains(get_current_capability(cc)); }

 private:
  void append_record_error(const GpuRecord& record, std::string_view cause);

  std::map<std::string, Gpus> name_overrides_;  ///< By lowercase node name or product name.
  std::unordered_map<std::string, CatalogMatch> match_cache_;
  Gpus gpus_;
  std::set<ComputeCapability> capabilities_;
  std::string error_text_;
  size_t error_count_ = 0;
  std::set<std::string> notes_;
};

/// Parses the Kubernetes JSON objects in `text` and replaces them with empty lines, which preserves the line numbers.
/// Returns whether `text` had a JSON object.
bool extract_kubernetes_json(std::string& text, const std::string& source, FleetBuilder& fleet);

// Each function consumes the unconsumed lines of its format, and returns whether it found that format.
bool parse_kubernetes_text(FleetInput& input, FleetBuilder& fleet);
bool parse_tool_errors(FleetInput& input, FleetBuilder& fleet);
bool parse_nvidia_smi(FleetInput& input, FleetBuilder& fleet);
bool parse_device_reports(FleetInput& input, FleetBuilder& fleet);
bool parse_slurm(FleetInput& input, FleetBuilder& fleet);
/// Parses the unconsumed lines as a fleet file. If `has_other_formats` is true, the lines may also be prose.
void parse_remaining_rows(const FleetInput& input, bool has_other_formats, FleetBuilder& fleet);

}  // namespace cuda_arch
