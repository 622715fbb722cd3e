// Adapts a ChunkSource to the input callback of a libarchive reader.
#pragma once

#include <exception>

#include "cli/archives/archive_format.h"
#include "cli/archives/inflater.h"

namespace cuda_arch {

class StreamInput {
 public:
  /// The stream is `head`, which must outlive this object, followed by the chunks of `read_rest`.
  StreamInput(std::string_view head, ChunkSource read_rest);
  StreamInput(const StreamInput&) = delete;
  StreamInput& operator=(const StreamInput&) = delete;

  /// Returns the status of `archive_read_open`.
  int open_archive(const ArchiveHandle& handle);
  /// An exception must not propagate through libarchive's C code, so one that `read_rest` throws is stored.
  bool has_exception() const { return exception_ != nullptr; }
  /// Does nothing if no exception is stored.
  void rethrow_exception() const;

 private:
  std::string_view read_raw_chunk();

  std::string_view head_;
  ChunkSource read_rest_;
  std::unique_ptr<Inflater> inflater_;
  std::exception_ptr exception_;
};

}  // namespace cuda_arch
