// Parses `kubectl get nodes -o json` and `kubectl describe nodes`, with the labels of NVIDIA's GPU Feature Discovery,
// GKE or Karpenter.
#include <algorithm>
#include <utility>

#include "cli/fleet/fleet_builder.h"
#include "cli/util/json.h"
#include "probe/base/error.h"

namespace cuda_arch {
namespace {

struct KubernetesNode {
  std::string name;
  std::map<std::string, std::string, std::less<>> labels;
  bool has_gpus = false;
};

// Returns the first non-empty value among the labels `keys`, or an empty string.
std::string find_label(const KubernetesNode& node, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    const auto found = node.labels.find(key);
    if (found != node.labels.end() && !found->second.empty()) return found->second;
  }
  return {};
}

Driver get_node_driver(const KubernetesNode& node) {
  std::string version = find_label(node, {"nvidia.com/cuda.driver-version.full"});
  for (const auto& keys : {std::pair{"nvidia.com/cuda.driver-version.major", "nvidia.com/cuda.driver.major"},
                           std::pair{"nvidia.com/cuda.driver-version.minor", "nvidia.com/cuda.driver.minor"},
                           std::pair{"nvidia.com/cuda.driver-version.revision", "nvidia.com/cuda.driver.rev"}}) {
    const std::string part = find_label(node, {keys.first, keys.second});
    if (!part.empty() && !node.labels.contains("nvidia.com/cuda.driver-version.full"))
      append_list_item(version, ".", part);
  }
  // The "runtime" version in these labels is the newest CUDA version that the driver supports.
  if (version.empty()) version = find_label(node, {"nvidia.com/cuda.runtime-version.full"});
  if (version.empty()) {
    version = find_label(node, {"nvidia.com/cuda.runtime-version.major", "nvidia.com/cuda.runtime.major"}) + "." +
              find_label(node, {"nvidia.com/cuda.runtime-version.minor", "nvidia.com/cuda.runtime.minor"});
  }
  return parse_driver(version);
}

// Returns "aws:g5.xlarge". The syntax of the instance type identifies the provider.
std::string get_instance_type(const KubernetesNode& node) {
  const std::string type = find_label(node, {"node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"});
  if (type.starts_with("Standard_")) return "azure:" + type;
  if (type.starts_with("VM.") || type.starts_with("BM.")) return "oci:" + type;
  return (type.contains(".") ? "aws:" : "gcp:") + type;
}

void add_kubernetes_node(const KubernetesNode& node, const std::string& source, FleetBuilder& fleet) {
  const std::string manufacturer =
      find_label(node, {"karpenter.k8s.aws/instance-gpu-manufacturer", "eks.amazonaws.com/instance-gpu-manufacturer"});
  if (!manufacturer.empty() && to_lower(manufacturer) != "nvidia") return;
  GpuRecord record{source, node.name, find_label(node, {"nvidia.com/gpu.product"}), {}, get_node_driver(node)};
  record.cc = parse_capability_token(find_label(node, {"nvidia.com/gpu.compute.major"}) + "." +
                                     find_label(node, {"nvidia.com/gpu.compute.minor"}));
  if (!record.name.empty()) {
    fleet.add_note("NVIDIA's labels name one GPU model for each node. If a node has two, add the other manually.");
  }
  const std::string cloud_name =
      find_label(node, {"cloud.google.com/gke-accelerator", "karpenter.k8s.aws/instance-gpu-name",
                        "eks.amazonaws.com/instance-gpu-name"});
  for (const std::string& name : {cloud_name, get_instance_type(node)}) {
    const bool is_identified = record.cc || fleet.find_product_cached(record.name).cc;
    if (!is_identified && fleet.find_product_cached(name).cc) record.name = name;
  }
  if (record.name.empty()) record.name = cloud_name;
  const bool has_gpu_label = find_label(node, {"nvidia.com/gpu.present"}) == "true" ||
                             find_label(node, {"kubernetes.azure.com/accelerator"}) == "nvidia";
  if (node.has_gpus || has_gpu_label || record.cc || !record.name.empty()) fleet.add_record(record);
}

// A node object consists mostly of container images and conditions, so this SAX handler stores only the name, the
// labels and whether the node has GPU resources. nlohmann::json_sax determines the names of the public methods.
class NodeSaxHandler : public nlohmann::json_sax<nlohmann::json> {
 public:
  NodeSaxHandler(const std::string& source, FleetBuilder& fleet) : source_(source), fleet_(fleet) {}

  bool string(std::string& value) override {
    const size_t depth = path_.size() - std::min(node_depth_, path_.size());
    const auto has_key_at = [this](size_t level, std::string_view key) { return path_[node_depth_ + level] == key; };
    if (depth == 2 && has_key_at(0, "metadata") && has_key_at(1, "name")) node_.name = value;
    if (depth == 3 && has_key_at(0, "metadata") && has_key_at(1, "labels")) node_.labels[path_.back()] = value;
    if (depth == 3 && has_key_at(0, "status") && (has_key_at(1, "capacity") || has_key_at(1, "allocatable"))) {
      node_.has_gpus = node_.has_gpus || (path_.back().starts_with("nvidia.com/") && value != "0");
    }
    return true;
  }
  bool start_object(size_t /*size*/) override {
    if (path_.size() == 2 && path_[0] == "items") node_depth_ = 2;
    return push_level();
  }
  bool end_object() override {
    path_.pop_back();
    if (path_.size() != node_depth_) return true;
    add_kubernetes_node(std::exchange(node_, {}), source_, fleet_);
    node_depth_ = 0;
    return true;
  }
  bool key(std::string& value) override {
    path_.back() = value;
    return true;
  }
  bool start_array(size_t /*size*/) override { return push_level(); }
  bool end_array() override {
    path_.pop_back();
    return true;
  }
  bool number_unsigned(number_unsigned_t value) override {
    std::string text = std::to_string(value);
    return string(text);
  }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const std::string& /*text*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool parse_error(size_t /*position*/, const std::string& /*token*/, const nlohmann::json::exception& error) override {
    std::string_view reason = error.what();
    consume_token(reason, " ");
    throw_error(ExitCode::BadInput,
                std::format("{} is truncated or is not valid JSON: {}.\n  Regenerate it: kubectl get nodes -o json",
                            source_, sanitize_for_terminal(reason)));
  }

 private:
  bool push_level() {
    constexpr size_t kMaxDepth = 100;
    if (path_.size() == kMaxDepth) {
      throw_error(
          ExitCode::BadInput,
          std::format("{} exceeds the maximum JSON nesting depth ({}).\n  Use the output of: kubectl get nodes -o json",
                      source_, kMaxDepth));
    }
    path_.emplace_back();
    return true;
  }

  const std::string& source_;
  FleetBuilder& fleet_;
  std::vector<std::string> path_;
  size_t node_depth_ = 0;  ///< The depth of the current node object: 2 inside `items`, else 0.
  KubernetesNode node_;
};

// Returns the size of the JSON object at the start of `text`, or the size of `text` if the object is unterminated.
size_t get_json_object_size(std::string_view text) {
  size_t depth = 0;
  bool in_string = false;
  for (size_t index = 0; index < text.size(); ++index) {
    const char c = text[index];
    if (in_string && c == '\\') ++index;
    if (c == '"') in_string = !in_string;
    if (!in_string && c == '{') ++depth;
    if (!in_string && c == '}' && --depth == 0) return index + 1;
  }
  return text.size();
}

// Parses "key=value" under Labels, and "nvidia.com/gpu:  8" under Capacity.
void parse_description_entry(std::string_view text, KubernetesNode& node) {
  remove_prefix(text, "Labels:");
  std::string_view value = trim_whitespace(text);
  const bool is_label = value.contains("=");
  const std::string_view key = consume_token(value, "=:");
  if (is_label) node.labels.emplace(key, value);
  if (!is_label && key.starts_with("nvidia.com/") && parse_int(trim_whitespace(value)) > 0) node.has_gpus = true;
}

// Whether `text` is a section heading of `kubectl describe nodes`, such as "System Info:", or a line within a section.
bool is_description_line(std::string_view text) {
  const size_t colon = text.find(':');
  const bool is_heading =
      colon != std::string_view::npos && text.substr(0, colon).find_first_of("0123456789=") == std::string_view::npos &&
      is_one_of(text.substr(0, text.find_first_of(": ")),
                "Roles Labels Annotations CreationTimestamp Taints Unschedulable Lease Conditions Addresses Capacity "
                "Allocatable System PodCIDR PodCIDRs ProviderID Non-terminated Allocated Events");
  return is_heading || text.starts_with("  ");
}

}  // namespace

bool extract_kubernetes_json(std::string& text, const std::string& source, FleetBuilder& fleet) {
  std::string remaining_text;
  bool found = false;
  std::string_view rest = text;
  remove_prefix(rest, "\xEF\xBB\xBF");
  while (!rest.empty()) {
    // Prose may also start with a brace, but only JSON has a quoted key after the brace.
    std::string_view start = rest.substr(std::min(rest.find_first_not_of(" \t"), rest.size()), 64);
    if (!remove_prefix(start, "{") || !trim_whitespace(start).starts_with("\"")) {
      remaining_text.append(consume_line(rest)).push_back('\n');
      continue;
    }
    const std::string_view object = rest.substr(0, get_json_object_size(rest));
    NodeSaxHandler handler(source, fleet);
    found = nlohmann::json::sax_parse(object, &handler);
    remaining_text.append(std::ranges::count(object, '\n'), '\n');
    rest.remove_prefix(object.size());
  }
  if (found) text = std::move(remaining_text);
  return found;
}

bool parse_kubernetes_text(FleetInput& input, FleetBuilder& fleet) {
  bool found = false;
  std::vector<InputLine>& lines = input.lines;
  for (size_t index = 0; index < lines.size(); ++index) {
    const InputLine& first = lines[index];
    KubernetesNode node;
    if (first.consumed) continue;
    if (first.text.starts_with("Name:") && index + 1 < lines.size() && is_description_line(lines[index + 1].text)) {
      node.name = find_labeled_value(first.text, "Name");
      lines[index].consumed = true;
      for (; index + 1 < lines.size() && is_description_line(lines[index + 1].text); lines[++index].consumed = true)
        parse_description_entry(lines[index + 1].text, node);
    } else if (first.text.contains("kubernetes.io/hostname=")) {
      // A row of `kubectl get nodes --show-labels`.
      const std::vector<std::string_view> tokens = split_whitespace(first.text);
      node.name = tokens.front();
      for (std::string_view labels = tokens.back(); !labels.empty();)
        parse_description_entry(consume_token(labels, ","), node);
      lines[index].consumed = true;
    } else {
      continue;
    }
    add_kubernetes_node(node, format_position(input, first), fleet);
    found = true;
  }
  return found;
}

}  // namespace cuda_arch
