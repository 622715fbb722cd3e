#include "cli/archives/inflater.h"

#ifdef CUDA_ARCH_AUTO_ISAL

#include <isa-l/igzip_lib.h>

#include <optional>

#include "cli/archives/streamed_file.h"

namespace cuda_arch {
namespace {

class IsalInflater : public Inflater {
 public:
  // With a `checksum`, the input is a raw DEFLATE stream. Without one, it is gzip, whose trailer has the checksum.
  IsalInflater(ChunkSource compressed, std::optional<uint32_t> checksum)
      : read_compressed_(std::move(compressed)), checksum_(checksum) {
    isal_inflate_init(&state_);
    state_.crc_flag = checksum ? ISAL_GZIP_NO_HDR : ISAL_GZIP;
  }

  bool is_corrupt() const override { return is_corrupt_; }

  std::string_view read_chunk() override {
    state_.next_out = reinterpret_cast<uint8_t*>(buffer_.data());
    state_.avail_out = buffer_.size();
    while (!is_corrupt_ && state_.avail_out == buffer_.size() && advance_stream()) {
      const bool has_input = refill_input();
      is_corrupt_ = isal_inflate(&state_) < 0 ||
                    (!has_input && state_.avail_out == buffer_.size() && state_.block_state != ISAL_BLOCK_FINISH);
    }
    return {buffer_.data(), is_corrupt_ ? 0 : buffer_.size() - state_.avail_out};
  }

 private:
  bool refill_input() {
    if (state_.avail_in != 0) return true;
    const std::string_view bytes = read_compressed_();
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data()));
    state_.avail_in = bytes.size();
    return !bytes.empty();
  }

  // Returns false at the end of the input, after verifying `checksum_`.
  // A gzip file may be a concatenation of several gzip members, as in lazily pulled container layers.
  bool advance_stream() {
    if (state_.block_state != ISAL_BLOCK_FINISH) return true;
    is_corrupt_ = checksum_ && *checksum_ != state_.crc;
    if (checksum_ || !refill_input() || state_.next_in[0] != 0x1F) return false;
    isal_inflate_reset(&state_);
    state_.crc_flag = ISAL_GZIP;
    return true;
  }

  ChunkSource read_compressed_;
  std::optional<uint32_t> checksum_;
  inflate_state state_{};
  std::string buffer_ = std::string(size_t{256} << 10, '\0');
  bool is_corrupt_ = false;
};

}  // namespace

std::unique_ptr<Inflater> make_gzip_inflater(ChunkSource compressed) {
  return std::make_unique<IsalInflater>(std::move(compressed), std::nullopt);
}

std::unique_ptr<Inflater> make_zip_member_inflater(const std::string& zip_path, uint64_t data_offset) {
  constexpr uint64_t kHeaderSize = 30;
  constexpr Field kFlags{6, 2};
  constexpr Field kMethod{8, 2};
  constexpr Field kChecksum{14, 4};
  constexpr Field kNameSize{26, 2};
  constexpr Field kExtraSize{28, 2};
  constexpr uint64_t kEncryptedOrDataDescriptorFlags = 0x9;
  constexpr uint64_t kDeflated = 8;
  const Reader file = Reader::from_file(zip_path);
  const uint64_t search_size = std::min<uint64_t>(data_offset, 1024);
  const size_t header_index = file.read_at_most(data_offset - search_size, search_size).rfind("PK\3\4");
  if (header_index == std::string_view::npos || search_size - header_index < kHeaderSize) return nullptr;
  const Reader header =
      file.get_slice(data_offset - search_size + header_index, search_size - header_index, "a local file header");
  const bool is_adjacent = kHeaderSize + header.read_field(kNameSize) + header.read_field(kExtraSize) == header.size();
  if (!is_adjacent || (header.read_field(kFlags) & kEncryptedOrDataDescriptorFlags) != 0 ||
      header.read_field(kMethod) != kDeflated)
    return nullptr;
  return std::make_unique<IsalInflater>(
      make_chunk_source(file.get_slice(data_offset, file.size() - data_offset, "a zip member")),
      header.read_field(kChecksum));
}

}  // namespace cuda_arch

#else

namespace cuda_arch {

std::unique_ptr<Inflater> make_gzip_inflater(ChunkSource /*compressed*/) { return nullptr; }
std::unique_ptr<Inflater> make_zip_member_inflater(const std::string& /*zip_path*/, uint64_t /*data_offset*/) {
  return nullptr;
}

}  // namespace cuda_arch

#endif
