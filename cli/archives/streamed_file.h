// A binary that can be read only sequentially, such as an archive member.
#pragma once

#include "cli/archives/sparse_capture.h"
#include "verify/formats/binary.h"

namespace cuda_arch {

struct StreamedFile {
  std::string head;  ///< The bytes that have already been read.
  ChunkSource read_chunk;
  uint64_t size = 0;  ///< 0 if it is unknown.
  std::string name;   ///< For error messages.
};

/// Equivalent to `read_binary`, in bounded memory.
Binary read_streamed_binary(const StreamedFile& file, std::string_view file_name, ReadDepth depth);

/// Returns a source that reads `bytes` in chunks of 64 KiB.
ChunkSource make_chunk_source(const Reader& bytes);

}  // namespace cuda_arch
