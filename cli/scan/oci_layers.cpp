#include "cli/scan/oci_layers.h"

#include <filesystem>
#include <ranges>
#include <set>
#include <unordered_map>

#include "cli/util/json.h"
#include "probe/base/error.h"
#include "probe/base/file.h"

namespace cuda_arch {
namespace {

// The layers of one container image.
struct LayerStack {
  std::string label;
  std::vector<std::string> layers{};  ///< From the lowest to the highest.
};

std::string get_blob_path(const nlohmann::json& descriptor) {
  std::string digest = get_json_string(descriptor, "digest");
  std::ranges::replace(digest, ':', '/');
  return "blobs/" + digest;
}

// Returns JSON null if the archive has no manifest at `path`.
nlohmann::json parse_manifest(const ScanResult& scan_result, const std::string& path) {
  const auto manifest = scan_result.manifests.find(path);
  const bool is_found = manifest != scan_result.manifests.end();
  if (const auto error = scan_result.manifest_errors.find(path); error != scan_result.manifest_errors.end()) {
    // The limits do not apply to an ordinary archive that has a large index.json.
    const auto is_image_layer = [is_found](const std::string& name) {
      return is_found || is_standard_layer_name(name);
    };
    if (std::ranges::any_of(scan_result.layers | std::views::keys, is_image_layer))
      throw ArchiveLimitError(error->second);
  }
  return is_found ? nlohmann::json::parse(manifest->second, nullptr, false) : nlohmann::json();
}

// Returns "linux/arm64" for a descriptor's platform or an image's configuration, or an empty string.
std::string format_image_platform(const nlohmann::json& object) {
  const std::string processor = get_json_string(object, "architecture");
  return processor.empty() ? "" : get_json_string(object, "os") + "/" + processor;
}

std::vector<LayerStack> find_docker_stacks(const ScanResult& scan_result) {
  std::vector<LayerStack> stacks;
  for (const nlohmann::json& image : parse_manifest(scan_result, "manifest.json")) {
    if (!get_json_member(image, "Layers").is_array()) continue;
    LayerStack& stack = stacks.emplace_back();
    for (const nlohmann::json& tag : get_json_member(image, "RepoTags")) stack.label = get_json_string(tag);
    const std::string platform = format_image_platform(parse_manifest(scan_result, get_json_string(image, "Config")));
    if (!platform.empty()) append_list_item(stack.label, " ", {platform});
    for (const nlohmann::json& layer : get_json_member(image, "Layers")) stack.layers.push_back(get_json_string(layer));
  }
  return stacks;
}

// An index may list platforms that were not saved. The archive has no manifest for them.
std::vector<LayerStack> find_oci_stacks(const ScanResult& scan_result) {
  std::vector<LayerStack> stacks;
  std::set<std::string> visited_paths;
  std::vector<std::pair<std::string, std::string>> queue{{"index.json", ""}};
  for (size_t index = 0; index < queue.size(); ++index) {
    const auto [path, label] = queue[index];
    const nlohmann::json manifest = parse_manifest(scan_result, path);
    for (const nlohmann::json& descriptor : get_json_member(manifest, "manifests")) {
      const nlohmann::json& platform = get_json_member(descriptor, "platform");
      const bool is_attestation = get_json_string(platform, "os") == "unknown";
      if (!is_attestation && visited_paths.insert(get_blob_path(descriptor)).second)
        queue.emplace_back(get_blob_path(descriptor), format_image_platform(platform));
    }
    if (!get_json_member(manifest, "layers").is_array()) continue;
    LayerStack& stack = stacks.emplace_back(label);
    if (label.empty())
      stack.label =
          format_image_platform(parse_manifest(scan_result, get_blob_path(get_json_member(manifest, "config"))));
    for (const nlohmann::json& layer : get_json_member(manifest, "layers"))
      stack.layers.push_back(get_blob_path(layer));
  }
  return stacks;
}

// Docker's manifest.json may list only one of the platforms in index.json.
std::vector<LayerStack> find_layer_stacks(const ScanResult& scan_result) {
  std::vector<LayerStack> stacks = find_docker_stacks(scan_result);
  if (auto oci_stacks = find_oci_stacks(scan_result); oci_stacks.size() > stacks.size()) stacks = std::move(oci_stacks);
  std::set<std::string> labels;
  for (size_t i = 0; i < stacks.size(); ++i) {
    std::string& label = stacks[i].label;
    if (label.empty() || !labels.insert(label).second) append_list_item(label, " ", {"image ", i + 1});
    if (stacks.size() == 1) label.clear();
  }
  return stacks;
}

// Flattens the layers of one image.
class LayerFlattener {
 public:
  LayerFlattener(const Location& archive, const ScanResult& scan_result, const LayerStack& stack)
      : depth_(archive.members.size()), scan_result_(scan_result), label_(stack.label) {
    for (size_t index = 0; index < stack.layers.size(); ++index) {
      std::string name = stack.layers[index];
      if (const auto link = scan_result.symlinks.find(name); link != scan_result.symlinks.end()) {
        name = (std::filesystem::path(name).parent_path() / link->second).lexically_normal().string();
      }
      if (!scan_result.layers.contains(name)) {
        throw_error(ExitCode::BadInput,
                    std::format("{}: truncated or corrupt file: the layer {} is missing or is not an archive.\n"
                                "  Save the image again.",
                                sanitize_for_terminal(format_location(archive)), sanitize_for_terminal(name)));
      }
      layer_indices_[name] = index;
    }
    changes_.try_emplace("");
    for (const FileReport& file_report : scan_result.file_reports) track_file(file_report.location);
    for (const MetadataFile& metadata : scan_result.metadata_files) track_file(metadata.location);
    for (const auto& [name, index] : layer_indices_) {
      record_changes(scan_result.layers.at(name).replaced_paths, index, &PathChanges::last_replacement);
      record_changes(scan_result.layers.at(name).opaque_directories, index, &PathChanges::last_opaque_whiteout);
    }
    for (auto& [file, paths] : aliases_) {
      const size_t index = layer_indices_.find(file.first)->second;
      std::erase_if(paths, [this, index](std::string_view path) { return !is_visible(path, index); });
    }
  }

  // Appends each of the `items` that is in the flattened file system to `visible_items`, as a member of the image.
  template <class Item>
  void copy_visible_items(const std::vector<Item>& items, std::vector<Item>& visible_items) const {
    for (const Item& item : items) {
      if (!is_in_layer(item.location)) continue;
      const auto& paths = aliases_.at({item.location.members[depth_], item.location.members[depth_ + 1]});
      if (paths.empty() || paths.front().empty()) continue;
      std::vector<std::string>& members = visible_items.emplace_back(item).location.members;
      members[depth_ + 1] = paths.front();
      members[depth_] = label_;
      if (label_.empty()) members.erase(members.begin() + static_cast<std::ptrdiff_t>(depth_));
    }
  }

 private:
  // The indices of the highest layers that change a path. Layer 0 cannot hide anything, so 0 also means none.
  struct PathChanges {
    size_t last_replacement = 0;
    size_t last_opaque_whiteout = 0;
  };
  // A layer's name and a path in that layer.
  using LayerFile = std::pair<std::string_view, std::string_view>;

  bool is_in_layer(const Location& location) const {
    return location.members.size() >= depth_ + 2 && layer_indices_.contains(location.members[depth_]);
  }

  // Only the paths of reported files, their hard links and their ancestors are indexed, which keeps `changes_` small.
  void track_file(const Location& location) {
    if (!is_in_layer(location)) return;
    const std::string& layer = location.members[depth_];
    const std::string& file = location.members[depth_ + 1];
    const auto [entry, is_new] = aliases_.try_emplace({layer, file}, std::vector<std::string_view>{file});
    if (!is_new) return;
    for (auto [link, end] = scan_result_.layers.at(layer).hard_links.equal_range(file); link != end; ++link)
      entry->second.emplace_back(link->second);
    for (const std::string_view path : entry->second) {
      changes_.try_emplace(path);
      for (size_t slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/', slash + 1))
        changes_.try_emplace(path.substr(0, slash));
    }
  }

  void record_changes(const PathList& paths, size_t layer_index, size_t PathChanges::* field) {
    paths.visit_paths([&](std::string_view path) {
      if (const auto found = changes_.find(path); found != changes_.end())
        found->second.*field = std::max(found->second.*field, layer_index);
    });
  }

  bool is_visible(std::string_view path, size_t layer_index) const {
    if (changes_.at("").last_opaque_whiteout > layer_index || changes_.at(path).last_replacement > layer_index)
      return false;
    for (size_t slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/', slash + 1)) {
      const PathChanges& directory = changes_.at(path.substr(0, slash));
      if (std::max(directory.last_replacement, directory.last_opaque_whiteout) > layer_index) return false;
    }
    return true;
  }

  size_t depth_;  ///< The index in `Location::members` of a layer's name.
  const ScanResult& scan_result_;
  std::string label_;
  std::map<std::string, size_t, std::less<>> layer_indices_;
  // Each file's path, then its hard links. The constructor removes those that a higher layer hides. The views in this
  // map and in `changes_` refer to strings in `scan_result_`.
  std::map<LayerFile, std::vector<std::string_view>> aliases_;
  std::unordered_map<std::string_view, PathChanges> changes_;
};

}  // namespace

bool is_layer_name(std::string_view member) {
  return member.starts_with("blobs/") || member.ends_with(".tar") || member.ends_with(".tar.gz");
}

bool is_manifest_name(std::string_view member) {
  return (member.ends_with(".json") && !member.contains('/')) || member.starts_with("blobs/");
}

bool is_standard_layer_name(std::string_view member) {
  return member.starts_with("blobs/") || get_base_name(member) == "layer.tar";
}

void record_image_member(const Location& member, const std::string& bytes, ScanResult& scan_result) {
  constexpr size_t kMaxManifestCount = 4096;
  constexpr std::string_view kManifestKeys[] = {"\"schemaVersion\"", "\"manifests\"", "\"Layers\"", "\"architecture\""};
  const std::string& path = member.path();
  if (is_layer_name(path) && bytes.find_first_not_of('\0') == std::string::npos) {
    scan_result.layers[path] = {};
    return;
  }
  if (bytes.size() > kMaxManifestBytes)
    scan_result.manifest_errors[path] = format_size_limit_error(member, kMaxManifestBytes);
  if (std::ranges::none_of(kManifestKeys, [&bytes](std::string_view key) { return bytes.contains(key); })) return;
  if (scan_result.manifests.size() < kMaxManifestCount) {
    scan_result.manifests[path] = bytes;
  } else {
    scan_result.manifest_errors[path] =
        std::format("{}: the number of manifests exceeds the limit of {}.\n  Save fewer images in one archive.",
                    sanitize_for_terminal(format_location(member.get_archive())), kMaxManifestCount);
  }
}

void record_layer_member(Layer& layer, std::string_view member) {
  std::string_view name = member.substr(member.rfind('/') + 1);
  const std::string_view directory = member.substr(0, member.size() - name.size());
  if (name == ".wh..wh..opq") {
    layer.opaque_directories.add_path(directory.substr(0, directory.empty() ? 0 : directory.size() - 1));
  } else if (remove_prefix(name, ".wh.")) {
    layer.replaced_paths.add_path(std::string(directory).append(name));
  } else {
    layer.replaced_paths.add_path(member);
  }
}

void apply_image_layers(const Location& image, ScanResult& scan_result) {
  ScanResult flattened;
  const std::vector<LayerStack> stacks = find_layer_stacks(scan_result);
  for (const LayerStack& stack : stacks) {
    const LayerFlattener flattener(image, scan_result, stack);
    flattener.copy_visible_items(scan_result.file_reports, flattened.file_reports);
    flattener.copy_visible_items(scan_result.metadata_files, flattened.metadata_files);
  }
  for (FileReport& file_report : scan_result.file_reports) {
    // A report about the archive itself, or about a whole layer, is kept.
    if (stacks.empty() || file_report.location.members.size() < image.members.size() + 2)
      flattened.file_reports.push_back(std::move(file_report));
  }
  if (stacks.empty()) flattened.metadata_files = std::move(scan_result.metadata_files);
  scan_result = std::move(flattened);
}

}  // namespace cuda_arch
