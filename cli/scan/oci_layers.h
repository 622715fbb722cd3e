// Container images (`docker save`, OCI archives). Only the files of the final, flattened file system are reported.
#pragma once

#include "cli/scan/scan_result.h"

namespace cuda_arch {

constexpr size_t kMaxManifestBytes = size_t{1} << 20;

/// Whether a container image could store a layer, or a manifest, at the path `member`.
bool is_layer_name(std::string_view member);
bool is_manifest_name(std::string_view member);
/// Whether `member` is a path that only container images use for a layer: blobs/... or .../layer.tar.
bool is_standard_layer_name(std::string_view member);

/// Records a `member` that is not an archive, if it is a manifest or an empty layer. `bytes` is its content, or a
/// prefix that is longer than `kMaxManifestBytes`.
void record_image_member(const Location& member, const std::string& bytes, ScanResult& scan_result);
/// Records a file, link or whiteout of `layer`.
void record_layer_member(Layer& layer, std::string_view member);

/// If the archive at `image` is a container image, removes the files that higher layers replace or delete, and makes
/// the others direct members of `image`. If it contains several images, each is a member named after its platform or
/// tag. Throws `Error` for a missing layer, and `ArchiveLimitError` for a manifest past a limit.
void apply_image_layers(const Location& image, ScanResult& scan_result);

}  // namespace cuda_arch
