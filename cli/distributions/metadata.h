// Package metadata files: pip's RECORD, METADATA, WHEEL and direct_url.json, egg-links, conda's records and index,
// PyTorch's version.py, the index of a Triton cache entry, and a forward-compatibility driver (its file name only).
#pragma once

#include "cli/distributions/distribution.h"
#include "cli/util/location.h"

namespace cuda_arch {

enum class MetadataKind {
  None,
  Record,
  Metadata,
  Wheel,
  DirectUrl,
  EggLink,
  CondaRecord,
  CondaIndex,
  TorchVersion,
  TritonCacheGroup,
  CompatDriver
};
MetadataKind get_metadata_kind(const Location& location);

/// The fields of a metadata file that determine ownership.
struct MetadataFile {
  Location location;
  std::string name{};
  std::string version{};
  std::string source{};              ///< For direct_url.json and an egg-link, the argument of `pip install`.
  std::vector<std::string> files{};  ///< The listed paths that could be binaries, not normalized.
  Distribution::Kind origin =
      Distribution::None;  ///< `None` unless the file records how its distribution was installed.
};
using MetadataFiles = std::vector<MetadataFile>;

constexpr size_t kMaxMetadataBytes = size_t{64} << 20;
/// Returns the error message for a metadata file or manifest that is larger than `limit_bytes`.
std::string format_size_limit_error(const Location& location, size_t limit_bytes);

/// Malformed `text` gives empty fields and no error, because a distribution's name is not required for a verdict.
MetadataFile parse_metadata(const Location& location, std::string_view text);

/// Appends the metadata files in the ancestor directories of each of the `locations` that is on disk. Returns the
/// locations of the metadata files that were not read because they exceed `kMaxMetadataBytes`.
std::vector<Location> load_enclosing_metadata(const std::vector<Location>& locations, MetadataFiles& metadata_files);

}  // namespace cuda_arch
