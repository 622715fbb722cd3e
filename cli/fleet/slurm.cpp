// Parses `sinfo` in any layout with a GRES column, `scontrol show nodes` and slurm.conf.

#include <algorithm>

#include "cli/fleet/fleet_builder.h"
#include "probe/gpu_list/fleet_file.h"

namespace cuda_arch {
namespace {

// Removes "(S:0-1)" and "(IDX:0-1,3)", which contain the separators of a GRES list.
std::string remove_parenthesized_text(std::string_view text) {
  std::string stripped;
  while (!text.empty()) {
    stripped += consume_token(text, "(");
    consume_token(text, ")");
  }
  return stripped;
}

// Returns the GPU model that `features` names, or an empty string if it names none or several compute capabilities.
std::string find_model_in_features(std::string_view features, FleetBuilder& fleet) {
  std::string_view model;
  while (!features.empty()) {
    const std::string_view feature = consume_token(features, ", &");
    // In "cpu_gen:skx,gpu_sku:a100", only the values are looked up.
    const std::string_view value = feature.substr(feature.find_last_of(":=") + 1);
    const std::optional<ComputeCapability> cc =
        value.find_first_of("0123456789") == std::string_view::npos && value.size() < 6
            ? std::nullopt
            : fleet.find_product_cached(value).cc;
    if (!cc || (parse_int(value) >= 0 && value.size() != 4)) continue;
    if (!model.empty() && fleet.find_product_cached(model).cc != cc) return {};
    model = value;
  }
  return std::string(model);
}

bool is_gres_count(std::string_view text) {
  if (text.ends_with('K') || text.ends_with('M') || text.ends_with('G')) text.remove_suffix(1);
  return parse_int(text) >= 0;
}

// Returns the compute capability of a `generation` whose discrete GPUs have only one, such as Turing.
std::optional<ComputeCapability> find_unique_capability(std::string_view generation) {
  std::optional<ComputeCapability> found;
  for (const Architecture& architecture : kArchitectures) {
    if (is_jetson(architecture.cc) || to_lower(architecture.generation) != to_lower(generation)) continue;
    if (found) return std::nullopt;
    found = architecture.cc;
  }
  return found;
}

// `sinfo -O` truncates a field to 20 characters, which may hide another GPU.
bool is_gres_list_truncated(std::string_view resources) {
  const std::string_view last = resources.substr(resources.rfind(',') + 1);
  const bool has_unbalanced_parentheses = std::ranges::count(resources, '(') != std::ranges::count(resources, ')');
  return resources.contains("gpu") &&
         (has_unbalanced_parentheses || (last.size() < resources.size() && std::string_view("gpu:").starts_with(last)));
}

// The model in `features` replaces an unknown type, unless another of the node's `types` already accounts for that
// model.
void add_gres_types(const GpuRecord& node, const std::vector<std::string>& types, std::string_view features,
                    FleetBuilder& fleet) {
  const std::string model = find_model_in_features(features, fleet);
  const auto is_model = [&](const std::string& type) {
    return fleet.find_product_cached(type).cc == fleet.find_product_cached(model).cc;
  };
  const bool is_model_unassigned = !model.empty() && std::ranges::none_of(types, is_model);
  for (const std::string& type : types) {
    GpuRecord record = node;
    // A MIG profile, such as 1g.10gb, is a partition of the node's other GPUs.
    const bool is_mig_profile = type.contains("g.") && is_digit(type[0]);
    const bool is_unknown = !fleet.find_product_cached(type).cc;
    record.cc = is_unknown ? find_unique_capability(type) : std::nullopt;
    record.name =
        is_unknown && !record.cc && (is_model_unassigned || (is_mig_profile && !model.empty())) ? model : type;
    fleet.add_record(record);
  }
}

// A GRES is name[:type][:no_consume]:count, or gres/name[:type]=count.
void parse_gres_list(const GpuRecord& node, std::string_view resources, std::string_view features,
                     FleetBuilder& fleet) {
  if (is_gres_list_truncated(resources)) {
    return fleet.add_error(node.position,
                           std::format("the GRES \"{}\" is truncated.\n  Run: sinfo -a -N -o \"%N %G %f\"",
                                       sanitize_for_terminal(resources)));
  }
  const std::string stripped = remove_parenthesized_text(resources);
  std::vector<std::string> types;
  bool has_total = false;
  for (std::string_view rest = stripped; !rest.empty();) {
    std::string_view resource = consume_token(rest, ",");
    const bool is_tres = remove_prefix(resource, "gres/");
    remove_prefix(resource, "gres:");
    if (to_lower(consume_token(resource, ":=")) != "gpu") continue;
    const size_t last = resource.find_last_of(":=") + 1;
    const bool has_count = resource.empty() || is_gres_count(resource.substr(last));
    if (resource.substr(last) == "0") continue;
    std::string_view type = has_count ? resource.substr(0, last == 0 ? 0 : last - 1) : resource;
    if (remove_suffix(type, "no_consume")) remove_suffix(type, ":");
    if (type.empty() && is_tres) {
      has_total = true;
      continue;
    }
    types.push_back(std::string(type) + (!has_count && resources.size() >= 19 ? "..." : ""));
  }
  if (has_total && types.empty()) types.emplace_back();
  add_gres_types(node, types, features, fleet);
}

// Returns the value after the first `key` that starts a token, or an empty view. `record` and `key` are lowercase.
std::string_view find_record_value(std::string_view record, std::string_view key) {
  for (size_t index = record.find(key); index != std::string_view::npos; index = record.find(key, index + 1)) {
    std::string_view rest = record.substr(index + key.size());
    if (index == 0 || record[index - 1] == ' ' || record[index - 1] == '\t')
      return strip_quotes(consume_token(rest, " \t"));
  }
  return {};
}

void parse_node_record(const std::string& position, const std::string& text, FleetBuilder& fleet) {
  const std::string lowered = to_lower(text);
  // Reason and Comment contain free text, so the record ends at the first of them.
  const std::string_view record =
      std::string_view(lowered).substr(0, std::min(lowered.find(" reason="), lowered.find(" comment=")));
  const std::string_view name = find_record_value(record, "nodename=");
  const std::string_view gres = find_record_value(record, "gres=");
  std::string resources(gres.contains("gpu") ? gres : find_record_value(record, "cfgtres="));
  // A line of gres.conf.
  if (find_record_value(record, "name=") == "gpu")
    resources = std::format("gpu:{}:1", find_record_value(record, "type="));
  std::string_view features;
  for (const char* key : {"feature=", "features=", "availablefeatures="}) {
    if (!find_record_value(record, key).empty()) features = find_record_value(record, key);
  }
  parse_gres_list({position, name.empty() ? "" : text.substr(name.data() - lowered.data(), name.size())}, resources,
                  features, fleet);
}

// A node record continues on indented key=value lines, and after a trailing backslash.
bool parse_node_records(FleetInput& input, FleetBuilder& fleet) {
  bool found = false;
  std::vector<InputLine>& lines = input.lines;
  for (size_t index = 0; index < lines.size(); ++index) {
    const auto is_record_start = [](const InputLine& line) {
      return to_lower(trim_whitespace(line.text).substr(0, 9)) == "nodename=";
    };
    const InputLine& first = lines[index];
    if (first.consumed || !is_record_start(first)) continue;
    std::string record;
    for (;; ++index) {
      record.append(" ").append(lines[index].text.substr(0, lines[index].text.find('#')));
      lines[index].consumed = found = true;
      if (index + 1 == lines.size() || lines[index + 1].consumed || is_record_start(lines[index + 1])) break;
      const std::string_view next = lines[index + 1].text;
      if (!trim_whitespace(record).ends_with("\\") && (next.find_first_of(" \t") != 0 || !next.contains("="))) break;
    }
    parse_node_record(format_position(input, first), record, fleet);
  }
  return found;
}

bool has_gpu_resource(std::string_view token) {
  const std::string lowered = to_lower(token);
  return lowered.starts_with("gpu:") || lowered.contains(",gpu:") || lowered.contains("gres/gpu") ||
         lowered.starts_with("gres:gpu");
}

class SinfoParser {
 public:
  SinfoParser(const FleetInput& input, FleetBuilder& fleet) : input_(input), fleet_(fleet) {}

  // Returns whether `line` is Slurm output.
  bool parse_line(const InputLine& line) {
    const std::string_view text = trim_whitespace(line.text);
    const std::vector<std::string_view> tokens = split_whitespace(text);
    if (std::ranges::contains(tokens, "GRES")) return parse_header(tokens);
    if (to_lower(text).contains("runner") && is_fleet_header(text)) runner_header_cell_count_ = count_cells(text);
    const bool is_bare_gres = gres_column_ < tokens.size() && tokens[gres_column_] == "gpu";
    const auto gres = is_bare_gres ? tokens.begin() + static_cast<std::ptrdiff_t>(gres_column_)
                                   : std::ranges::find_if(tokens, has_gpu_resource);
    if (gres == tokens.end())
      return text.contains("(null)") || text.starts_with("CLUSTER:") || text.starts_with("PartitionName=");
    // "GPU: A100" is prose.
    if (to_lower(*gres) == "gpu:" && gres + 1 != tokens.end()) return false;
    if (is_fleet_row(text)) return false;
    std::string features;
    for (auto token = gres + 1; token != tokens.end(); ++token) {
      if (parse_int(*token) < 0) features.append(*token).push_back(',');
    }
    if (gres_column_ != std::string_view::npos)
      features = feature_column_ < tokens.size() ? tokens[feature_column_] : std::string_view();
    const bool has_node = node_column_ < tokens.size() && tokens[node_column_].data() != gres->data();
    parse_gres_list({format_position(input_, line), has_node ? std::string(tokens[node_column_]) : ""}, *gres, features,
                    fleet_);
    return true;
  }

 private:
  static size_t count_cells(std::string_view text) {
    return 1 + std::ranges::count_if(text, [](char c) { return c == ',' || c == ';' || c == '\t'; });
  }

  // A CI runner's label may look like a GRES, but its row has a cell with a GPU name or a compute capability.
  bool is_fleet_row(std::string_view text) {
    const size_t cell_count = count_cells(text);
    const bool may_have_tabs = cell_count == runner_header_cell_count_;
    for (std::string_view rest = text; cell_count > 1 && !rest.empty();) {
      const std::string_view cell = strip_quotes(consume_token(rest, may_have_tabs ? ",;\t" : ",;"));
      if (to_lower(cell).contains("gpu:") && (!may_have_tabs || cell.contains(" "))) return false;
      if (!cell.contains(":") && (fleet_.find_product_cached(cell).cc || (cell.contains(".") && parse_arch_spec(cell))))
        return true;
    }
    return false;
  }

  bool parse_header(const std::vector<std::string_view>& tokens) {
    feature_column_ = std::string_view::npos;
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (is_one_of(tokens[i], "NODELIST HOSTNAMES")) node_column_ = i;
      if (tokens[i].contains("FEATURES") && feature_column_ == std::string_view::npos) feature_column_ = i;
      if (tokens[i] == "GRES") gres_column_ = i;
    }
    return true;
  }

  const FleetInput& input_;
  FleetBuilder& fleet_;
  size_t node_column_ = 0;
  size_t feature_column_ = std::string_view::npos;
  size_t gres_column_ = std::string_view::npos;
  size_t runner_header_cell_count_ = 0;  ///< The cell count of the last fleet file header with a runner column.
};

}  // namespace

bool parse_slurm(FleetInput& input, FleetBuilder& fleet) {
  bool found = parse_node_records(input, fleet);
  SinfoParser sinfo(input, fleet);
  for (InputLine& line : input.lines) {
    if (!line.consumed && sinfo.parse_line(line)) line.consumed = found = true;
  }
  return found;
}

}  // namespace cuda_arch
