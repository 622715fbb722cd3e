#include "cli/archives/stream_input.h"

#include <archive.h>

#include <cerrno>
#include <utility>

namespace cuda_arch {

StreamInput::StreamInput(std::string_view head, ChunkSource read_rest) : head_(head), read_rest_(std::move(read_rest)) {
  if (head.starts_with("\x1F\x8B")) inflater_ = make_gzip_inflater([this] { return read_raw_chunk(); });
}

std::string_view StreamInput::read_raw_chunk() { return head_.empty() ? read_rest_() : std::exchange(head_, {}); }

void StreamInput::rethrow_exception() const {
  if (exception_) std::rethrow_exception(exception_);
}

int StreamInput::open_archive(const ArchiveHandle& handle) {
  const auto read_callback = [](archive* reader, void* data, const void** out) -> la_ssize_t {
    StreamInput& input = *static_cast<StreamInput*>(data);
    try {
      const std::string_view bytes = input.inflater_ ? input.inflater_->read_chunk() : input.read_raw_chunk();
      *out = bytes.data();
      if (!input.inflater_ || !input.inflater_->is_corrupt()) return static_cast<la_ssize_t>(bytes.size());
      archive_set_error(reader, EILSEQ, "the gzip stream is invalid or incomplete");
    } catch (...) {
      input.exception_ = std::current_exception();
    }
    return -1;
  };
  return archive_read_open(handle.get(), this, nullptr, read_callback, nullptr);
}

}  // namespace cuda_arch
