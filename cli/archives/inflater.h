// DEFLATE decompression with ISA-L. In a build without ISA-L, the factory functions return null and libarchive is used.
#pragma once

#include "cli/archives/sparse_capture.h"

namespace cuda_arch {

class Inflater {
 public:
  virtual ~Inflater() = default;
  /// Returns the next decompressed bytes, or an empty view at the end of the stream or after an error.
  virtual std::string_view read_chunk() = 0;
  virtual bool is_corrupt() const = 0;
};

std::unique_ptr<Inflater> make_gzip_inflater(ChunkSource compressed);
/// For the member whose data starts at `data_offset`. Returns null unless the member is deflated, is not encrypted, and
/// has its CRC-32 in the local header.
std::unique_ptr<Inflater> make_zip_member_inflater(const std::string& zip_path, uint64_t data_offset);

}  // namespace cuda_arch
