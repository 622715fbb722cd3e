// Parses text from bug reports: nvidia-smi's table, `nvidia-smi -L`, PyTorch's collect_env and PyTorch's warnings.

#include <algorithm>

#include "cli/fleet/fleet_builder.h"
#include "verify/compatibility/distribution_policy.h"

namespace cuda_arch {
namespace {

// Returns the token after `label` and an optional colon, or an empty view if `line` lacks `label`.
std::string_view find_token_after(std::string_view line, std::string_view label) {
  const size_t offset = line.find(label);
  if (offset == std::string_view::npos) return {};
  std::string_view rest = trim_whitespace(line.substr(offset + label.size()));
  remove_prefix(rest, ":");
  rest = trim_whitespace(rest);
  return consume_token(rest, " |");
}

// Returns the name in "|   0  GeForce GTX 108...  Off  | 00000000:01:00.0 Off |   N/A |", or an empty view. Rows of the
// other tables also begin with an index, but lack the persistence mode or driver model that ends the first cell.
std::string_view parse_table_row_name(std::string_view line) {
  if (std::ranges::count(line, '|') < 3) return {};
  consume_token(line, "|");
  std::string_view cell = trim_whitespace(consume_token(line, "|"));
  if (parse_int(consume_token(cell, " ")) < 0) return {};
  const size_t mode_offset = cell.rfind(' ') + 1;
  return mode_offset != 0 && is_one_of(cell.substr(mode_offset), "On Off TCC WDDM MCDM N/A ERR!")
             ? trim_whitespace(cell.substr(0, mode_offset))
             : std::string_view();
}

// Returns the name in "GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-...)", alone or after collect_env's label, or an empty
// view.
std::string_view parse_list_row_name(std::string_view line) {
  const bool has_label = line.contains("GPU models and configuration");
  // pdsh and clush prefix each line with the host name.
  if (has_label || (line.contains(": GPU ") && line.contains("(UUID"))) consume_token(line, ":");
  line = trim_whitespace(line.substr(std::min(line.find_first_not_of(" >`\t"), line.size())));
  std::string_view name = line;
  if (remove_prefix(name, "GPU ") && parse_int(consume_token(name, ":")) >= 0 && name.starts_with(" "))
    return trim_whitespace(name.substr(0, name.find("(UUID")));
  return has_label ? line : std::string_view();
}

class BugReportParser {
 public:
  BugReportParser(FleetInput& input, FleetBuilder& fleet) : input_(input), fleet_(fleet) {}

  bool parse_lines() {
    bool found = false;
    std::string prose;
    for (InputLine& line : input_.lines) {
      if (line.consumed) continue;
      line.consumed = parse_line(line);
      found = found || line.consumed;
      if (!line.consumed) prose.append(line.text).push_back('\n');
    }
    if (prose.contains("capability")) parse_torch_warnings(prose);
    std::map<std::string, const GpuRecord*> identified_records;
    for (const GpuRecord& record : records_) {
      if (is_identified(record)) identified_records.emplace(record.name, &record);
    }
    for (GpuRecord record : records_) {
      if (!is_identified(record)) complete_truncated_name(record, identified_records);
      fleet_.add_record(record);
    }
    return found || !records_.empty();
  }

 private:
  bool is_identified(const GpuRecord& record) { return record.cc || fleet_.find_product_cached(record.name).cc; }

  // A report often lists a GPU twice: with a truncated name in the table, and with the full name later.
  static void complete_truncated_name(GpuRecord& record,
                                      const std::map<std::string, const GpuRecord*>& identified_records) {
    std::string_view start = record.name;
    if (!remove_suffix(start, "...")) return;
    const auto first = identified_records.lower_bound(std::string(start));
    const auto is_completion = [&](auto entry) {
      return entry != identified_records.end() && entry->first.starts_with(start);
    };
    if (!is_completion(first) || is_completion(std::next(first))) return;
    const GpuRecord& full_record = *first->second;
    if (!full_record.driver.text.empty() && full_record.driver.text != record.driver.text) return;
    record.cc = full_record.cc;
    record.name = full_record.name;
  }

  // With forward compatibility, the banner shows a newer CUDA version than the kernel driver supports, and the newer
  // version applies.
  Driver get_banner_driver(std::string_view name) {
    const bool uses_forward_compatibility = banner_cuda_.cuda > banner_driver_.cuda &&
                                            supports_forward_compatibility(name) &&
                                            !fleet_.find_product_cached(name).cc.transform(is_jetson).value_or(false);
    return banner_driver_.text.empty() || uses_forward_compatibility ? banner_cuda_ : banner_driver_;
  }

  // Returns whether `line` belongs to one of the formats.
  bool parse_line(const InputLine& line) {
    const std::string_view text = trim_whitespace(line.text);
    in_table_ = in_table_ && (text.starts_with("|") || text.starts_with("+"));
    if (text.contains("NVIDIA-SMI") && text.contains("Version")) {
      // The first number is the version of nvidia-smi, which may differ from the driver version.
      banner_driver_ =
          parse_driver(find_token_after(text, text.contains("KMD Version") ? "KMD Version" : "Driver Version"));
      banner_cuda_ = parse_driver(find_token_after(text, "CUDA Version"));
      in_table_ = true;
    } else if (text.contains("Nvidia driver version")) {
      for (; collect_env_record_index_ < records_.size(); ++collect_env_record_index_) {
        if (records_[collect_env_record_index_].driver.text.empty())
          records_[collect_env_record_index_].driver = parse_driver(find_token_after(text, "Nvidia driver version"));
      }
    } else if (const std::string_view name = parse_table_row_name(text); !name.empty()) {
      records_.push_back({format_position(input_, line), {}, std::string(name), {}, get_banner_driver(name)});
    } else {
      if (text.contains("GPU models and configuration")) collect_env_record_index_ = records_.size();
      const std::string_view list_name = parse_list_row_name(text);
      if (!list_name.empty()) records_.push_back({format_position(input_, line), {}, std::string(list_name)});
      return !list_name.empty() || (in_table_ && !text.contains("0000:")) ||
             (text.starts_with("MIG ") && text.contains("(UUID"));
    }
    return true;
  }

  // PyTorch's warnings include the compute capability. Pasting may rewrap them, so the lines are joined first.
  void parse_torch_warnings(std::string_view text) {
    std::string joined;
    while (!text.empty()) {
      const std::string_view token = consume_token(text, " \t\r\n");
      if (!token.empty() && token != ">") joined.append(token).push_back(' ');
    }
    for (const std::string_view phrase :
         {" with CUDA capability ", " which is of cuda capability ", " which is of compute capability (CC) "}) {
      for (size_t offset = joined.find(phrase); offset != std::string_view::npos;
           offset = joined.find(phrase, offset + 1)) {
        std::string_view rest = std::string_view(joined).substr(offset + phrase.size());
        std::string_view capability = consume_token(rest, " ");
        remove_suffix(capability, ".");
        if (const std::optional<ComputeCapability> cc = parse_capability_token(capability))
          records_.push_back(
              {input_.source, {}, find_trailing_gpu_name(std::string_view(joined).substr(0, offset), *cc), cc});
      }
    }
  }

  // Returns the longest suffix of `text`, of at most 8 tokens, that names a GPU of compute capability `cc`. Without a
  // match, returns the text after "GPU0", a colon or a period, or else an empty string.
  std::string find_trailing_gpu_name(std::string_view text, ComputeCapability cc) {
    std::string_view name;
    size_t start = text.size();
    for (int token_count = 0; token_count < 8 && start != 0; ++token_count) {
      const size_t end = start;
      start = start < 2 ? 0 : text.rfind(' ', start - 2) + 1;
      const std::string_view token = trim_whitespace(text.substr(start, end - start));
      if (token.ends_with(":") || token.ends_with(".") ||
          (token.starts_with("GPU") && parse_int(token.substr(3)) >= 0)) {
        return std::string(name.empty() ? text.substr(end) : name);
      }
      const CatalogMatch& match = fleet_.find_product_cached(text.substr(start));
      if (match.cc && is_same_chip(*match.cc, cc)) name = text.substr(start);
    }
    return std::string(name);
  }

  FleetInput& input_;
  FleetBuilder& fleet_;
  std::vector<GpuRecord> records_;
  Driver banner_driver_;
  Driver banner_cuda_;
  bool in_table_ = false;
  size_t collect_env_record_index_ = 0;  ///< The first record to which collect_env's next driver line applies.
};

}  // namespace

bool parse_nvidia_smi(FleetInput& input, FleetBuilder& fleet) { return BugReportParser(input, fleet).parse_lines(); }

}  // namespace cuda_arch
