#include "cli/distributions/ownership.h"

#include <map>

#include "probe/base/file.h"
#include "probe/base/system.h"
#include "probe/cuda/version.h"

namespace cuda_arch {
namespace {

// Resolves `path`, which is absolute or relative to `directory`, within the archive or disk of `directory`.
Location resolve_listed_path(Location directory, const std::string& path) {
  directory.path() = path.starts_with("/") ? path : directory.path() + path;
  return directory.normalize();
}

// Returns PREFIX/bin/pip for an `entry` of PREFIX/lib/python3.11/site-packages, or "pip" if that executable is missing
// or is the one on PATH.
std::string find_environment_pip(const Location& entry) {
  const std::string pip = entry.normalize().get_parent().get_parent().get_parent().get_parent().file + "bin/pip";
  const bool needs_path = !entry.is_in_archive() && is_executable(pip.c_str()) &&
                          get_file_identity(pip.c_str()) != get_file_identity(find_on_path("pip").c_str());
  return needs_path ? pip : "pip";
}

bool is_in_dist_info(MetadataKind kind) {
  return kind == MetadataKind::Record || kind == MetadataKind::Metadata || kind == MetadataKind::Wheel ||
         kind == MetadataKind::DirectUrl;
}

// direct_url.json takes precedence over the platform tag in WHEEL, which takes precedence over the default, `Pip`.
bool has_precedence(Distribution::Kind origin, Distribution::Kind current) {
  if (origin == Distribution::None || origin == current) return false;
  return current == Distribution::Pip || current == Distribution::Built;
}

// Returns the value for the nearest ancestor directory of `location` that has one, or null.
template <class Value>
const Value* find_by_ancestor(const std::map<Location, Value>& by_directory, const Location& location) {
  for (Location directory = location.get_parent(); !directory.file.empty() || directory.is_in_archive();
       directory = directory.get_parent()) {
    if (const auto found = by_directory.find(directory); found != by_directory.end()) return &found->second;
  }
  return nullptr;
}

class OwnerIndex {
 public:
  explicit OwnerIndex(const MetadataFiles& metadata_files) {
    for (const MetadataFile& metadata : metadata_files) add_distribution(metadata);
    for (const MetadataFile& metadata : metadata_files) add_owned_files(metadata);
  }

  Distribution find_owner(const Location& file) const {
    const Location location = file.normalize();
    const auto listed = files_.find(location);
    const Distribution* found = listed != files_.end() ? &listed->second : find_by_ancestor(directories_, location);
    Distribution distribution = found != nullptr ? *found : Distribution();
    if (const CudaVersion* cuda = find_by_ancestor(torch_cuda_, location)) distribution.torch_cuda = *cuda;
    return distribution;
  }

 private:
  // The name and version in METADATA override those in the directory name, NAME-VERSION.dist-info.
  void add_distribution(const MetadataFile& metadata) {
    if (!is_in_dist_info(get_metadata_kind(metadata.location))) return;
    Distribution& distribution = distributions_[metadata.location.get_parent()];
    const std::string directory = get_parent_directory(metadata.location.path());
    std::string_view version = get_base_name(directory);
    remove_suffix(version, ".dist-info");
    const std::string_view name = consume_token(version, "-");
    if (distribution.kind == Distribution::None)
      distribution = {Distribution::Pip,
                      sanitize_for_terminal(name),
                      sanitize_for_terminal(version),
                      {},
                      find_environment_pip(metadata.location.get_parent())};
    if (!metadata.name.empty()) {
      distribution.name = metadata.name;
      distribution.version = metadata.version;
    }
    // A wheel that is not installed has no origin yet.
    if (has_precedence(metadata.origin, distribution.kind) && !is_in_wheel(metadata.location)) {
      distribution.kind = metadata.origin;
      distribution.source = metadata.source;
    }
  }

  void add_owned_files(const MetadataFile& metadata) {
    const MetadataKind kind = get_metadata_kind(metadata.location);
    if (kind == MetadataKind::CompatDriver || kind == MetadataKind::TritonCacheGroup) return;
    const Location base = metadata.location.normalize().get_parent().get_parent();
    const bool is_root = base.is_in_archive() && base.path().empty();
    Distribution distribution{Distribution::Conda, metadata.name, metadata.version};
    if (is_in_dist_info(kind)) distribution = distributions_[metadata.location.get_parent()];
    if (kind == MetadataKind::TorchVersion) {
      if (const auto cuda = parse_cuda_version(metadata.version)) torch_cuda_[base] = *cuda;
    } else if (metadata.origin == Distribution::Editable) {
      distribution.kind = Distribution::Editable;
      distribution.source = resolve_listed_path(metadata.location.get_parent(), metadata.source).path();
      if (metadata.location.is_in_archive()) distribution.source.insert(0, "/");
      if (kind == MetadataKind::EggLink) distribution.pip = find_environment_pip(metadata.location);
      directories_[resolve_listed_path(base, metadata.source + "/")] = distribution;
    } else if (kind == MetadataKind::CondaIndex) {
      // A .conda file has its metadata in one inner archive, and its payload in another.
      directories_[base.get_archive().name().starts_with("info-") ? base.get_parent() : base] = distribution;
    } else if (is_root && base.get_archive().name().ends_with(".whl")) {
      directories_[base] = distribution;
    }
    for (const std::string& file : metadata.files) {
      // A conda package may also contain a RECORD, but only conda can replace the package.
      Distribution& owner = files_[resolve_listed_path(base, file)];
      if (owner.kind != Distribution::Conda) owner = distribution;
    }
  }

  std::map<Location, Distribution> distributions_;
  std::map<Location, Distribution> files_;
  std::map<Location, Distribution> directories_;
  std::map<Location, CudaVersion> torch_cuda_;
};

}  // namespace

std::vector<Distribution> find_owners(const MetadataFiles& metadata_files, const std::vector<Location>& locations) {
  const OwnerIndex owners(metadata_files);
  std::vector<Distribution> distributions;
  distributions.reserve(locations.size());
  for (const Location& location : locations) distributions.push_back(owners.find_owner(location));
  return distributions;
}

}  // namespace cuda_arch
