#include "cli/distributions/metadata.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>

#include "cli/distributions/url.h"
#include "cli/util/file_names.h"
#include "cli/util/json.h"
#include "probe/base/file.h"

namespace cuda_arch {
namespace {

namespace fs = std::filesystem;

void add_listed_file(MetadataFile& metadata, std::string path) {
  std::ranges::replace(path, '\\', '/');
  if (!has_text_extension(get_base_name(path))) metadata.files.push_back(std::move(path));
}

void parse_record(std::string_view text, MetadataFile& metadata) {
  while (!text.empty()) {
    std::string_view line = consume_line(text);
    if (!remove_prefix(line, "\"")) {
      add_listed_file(metadata, std::string(consume_token(line, ",")));
      continue;
    }
    std::string path(consume_token(line, "\""));
    while (remove_prefix(line, "\"")) path.append("\"").append(consume_token(line, "\""));
    add_listed_file(metadata, path);
  }
}

void parse_core_metadata(std::string_view text, MetadataFile& metadata) {
  for (std::string_view line = consume_line(text); !line.empty(); line = consume_line(text)) {
    if (remove_prefix(line, "Name:")) metadata.name = sanitize_for_terminal(trim_whitespace(line));
    if (remove_prefix(line, "Version:")) metadata.version = sanitize_for_terminal(trim_whitespace(line));
  }
}

void parse_conda_json(std::string_view text, MetadataFile& metadata) {
  const nlohmann::json json = nlohmann::json::parse(text, nullptr, false);
  metadata.name = sanitize_for_terminal(get_json_string(json, "name"));
  metadata.version = sanitize_for_terminal(get_json_string(json, "version"));
  for (const nlohmann::json& file : get_json_member(json, "files")) add_listed_file(metadata, get_json_string(file));
}

// `child_paths` is a list of file names in Triton 2.1, and maps file names to paths in later releases.
void parse_triton_cache_group(std::string_view text, MetadataFile& metadata) {
  const nlohmann::json json = nlohmann::json::parse(text, nullptr, false);
  for (const nlohmann::json& path : get_json_member(json, "child_paths"))
    add_listed_file(metadata, std::string(get_base_name(get_json_string(path))));
}

void parse_direct_url(std::string_view text, MetadataFile& metadata) {
  const nlohmann::json json = nlohmann::json::parse(text, nullptr, false);
  const std::string url = get_json_string(json, "url");
  if (url.empty()) return;
  const std::string subdirectory = get_json_string(json, "subdirectory");
  metadata.origin = strip_url_parameters(url).ends_with(".whl") ? Distribution::WheelFile : Distribution::Direct;
  if (const std::string path = get_file_url_path(url); json.contains("dir_info") && !path.empty()) {
    if (get_json_member(get_json_member(json, "dir_info"), "editable") == true)
      metadata.origin = Distribution::Editable;
    metadata.source = subdirectory.empty() ? path : path + "/" + subdirectory;
    return;
  }
  // Redacted here, so that no later stage has a credential to print.
  metadata.source = redact_url(url);
  if (const nlohmann::json& repository = get_json_member(json, "vcs_info"); repository.is_object()) {
    const std::string commit = get_json_string(repository, "commit_id");
    metadata.source = std::format("{}+{}{}{}", get_json_string(repository, "vcs"), metadata.source,
                                  commit.empty() ? "" : "@", commit);
  }
  if (!subdirectory.empty()) metadata.source += "#subdirectory=" + subdirectory;
  // pip would parse this source as an option, so it must not appear in a rebuild command.
  if (metadata.source.starts_with('-')) metadata.origin = Distribution::WheelFile;
}

// Returns an empty string for an unreadable file, and nothing for one that exceeds kMaxMetadataBytes.
std::optional<std::string> read_metadata_text(const fs::path& path) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (!error && size > kMaxMetadataBytes) return std::nullopt;
  std::string text(error ? 0 : size, '\0');
  if (!text.empty()) std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(text.size()));
  return text;
}

std::vector<fs::path> list_directory(const fs::path& directory) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end; entry.increment(error))
    entries.push_back(entry->path());
  return entries;
}

// A conda record can be megabytes long. For a few `files`, a substring search is many times faster than parsing.
MetadataFile search_conda_record(const fs::path& path, std::string_view text, const std::vector<std::string>& files) {
  // The record is named name-version-build.json.
  const std::string stem = path.stem().string().substr(0, path.stem().string().rfind('-'));
  const size_t dash = stem.rfind('-');
  MetadataFile metadata{
      {path.string()}, sanitize_for_terminal(stem.substr(0, dash)), sanitize_for_terminal(stem.substr(dash + 1))};
  for (const std::string& file : files) {
    const std::string quoted = std::format("\"{}\"", file);
    if (memmem(text.data(), text.size(), quoted.data(), quoted.size()) != nullptr) metadata.files.push_back(file);
  }
  return metadata;
}

bool has_local_platform_tag(std::string_view wheel_metadata) {
  while (!wheel_metadata.empty()) {
    const std::string_view line = consume_line(wheel_metadata);
    if (line.starts_with("Tag:") && line.substr(line.rfind('-') + 1).starts_with("linux_")) return true;
  }
  return false;
}

void parse_torch_version(std::string_view text, MetadataFile& metadata) {
  while (!text.empty()) {
    std::string_view line = consume_line(text);
    if (consume_token(line, "=").starts_with("cuda")) metadata.version = strip_quotes(line);
  }
}

}  // namespace

MetadataKind get_metadata_kind(const Location& location) {
  const std::string_view name = location.name();
  const std::string parent_path = get_parent_directory(location.path());
  const std::string_view directory = get_base_name(parent_path);
  if (directory.ends_with(".dist-info")) {
    if (name == "RECORD") return MetadataKind::Record;
    if (name == "METADATA") return MetadataKind::Metadata;
    if (name == "WHEEL") return MetadataKind::Wheel;
    if (name == "direct_url.json") return MetadataKind::DirectUrl;
  }
  if (get_compat_driver_version(location)) return MetadataKind::CompatDriver;
  if (name.starts_with("__grp__") && name.ends_with(".json")) return MetadataKind::TritonCacheGroup;
  if (name.ends_with(".egg-link")) return MetadataKind::EggLink;
  if (directory == "conda-meta" && name.ends_with(".json")) return MetadataKind::CondaRecord;
  if (location.is_in_archive() && location.path() == "info/index.json") return MetadataKind::CondaIndex;
  return directory == "torch" && name == "version.py" ? MetadataKind::TorchVersion : MetadataKind::None;
}

std::string format_size_limit_error(const Location& location, size_t limit_bytes) {
  return std::format(
      "{}: the file size exceeds the limit of {} MiB.\n  Extract the binaries and check them separately.",
      sanitize_for_terminal(format_location(location)), limit_bytes >> 20);
}

MetadataFile parse_metadata(const Location& location, std::string_view text) {
  MetadataFile metadata{location};
  switch (get_metadata_kind(location)) {
    case MetadataKind::Record:
      parse_record(text, metadata);
      break;
    case MetadataKind::Metadata:
      parse_core_metadata(text, metadata);
      break;
    case MetadataKind::EggLink:
      metadata.name = sanitize_for_terminal(fs::path(location.name()).stem().string());
      metadata.source = trim_whitespace(consume_line(text));
      metadata.origin = Distribution::Editable;
      break;
    case MetadataKind::Wheel:
      // A package index rejects a wheel whose platform tag is linux_*.
      if (has_local_platform_tag(text)) metadata.origin = Distribution::Built;
      break;
    case MetadataKind::DirectUrl:
      parse_direct_url(text, metadata);
      break;
    case MetadataKind::TorchVersion:
      parse_torch_version(text, metadata);
      break;
    case MetadataKind::TritonCacheGroup:
      parse_triton_cache_group(text, metadata);
      break;
    case MetadataKind::CompatDriver:
      break;
    default:
      parse_conda_json(text, metadata);
  }
  return metadata;
}

std::vector<Location> load_enclosing_metadata(const std::vector<Location>& locations, MetadataFiles& metadata_files) {
  constexpr size_t kMaxSearchedFileCount = 63;
  std::map<std::string, std::vector<std::string>> files_by_ancestor;
  for (const Location& location : locations) {
    if (location.is_in_archive()) continue;
    const Location file = location.normalize();
    for (Location directory = file.get_parent(); !directory.file.empty(); directory = directory.get_parent()) {
      files_by_ancestor[directory.file].push_back(file.file.substr(directory.file.size()));
    }
  }
  std::vector<Location> oversized_files;
  for (const auto& [directory, files] : files_by_ancestor) {
    for (const fs::path& entry : list_directory(directory)) {
      const bool is_conda = entry.filename() == "conda-meta";
      std::vector<fs::path> paths;
      if (entry.extension() == ".json" && get_metadata_kind({entry.native()}) == MetadataKind::TritonCacheGroup)
        paths = {entry};
      if (entry.filename() == "torch") paths = {entry / "version.py"};
      if (entry.extension() == ".dist-info" || is_conda) paths = list_directory(entry);
      for (const fs::path& path : paths) {
        const Location location{path.native()};
        if (get_metadata_kind(location) == MetadataKind::None) continue;
        const std::optional<std::string> text = read_metadata_text(path);
        if (!text) oversized_files.push_back(location);
        if (!text || text->empty()) continue;
        metadata_files.push_back(is_conda && files.size() <= kMaxSearchedFileCount
                                     ? search_conda_record(path, *text, files)
                                     : parse_metadata(location, *text));
      }
    }
  }
  return oversized_files;
}

}  // namespace cuda_arch
