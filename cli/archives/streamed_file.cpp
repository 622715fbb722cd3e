#include "cli/archives/streamed_file.h"

#include <cstring>
#include <format>

namespace cuda_arch {
namespace {

// A source whose read offsets must not decrease.
class ForwardSource : public Source {
 public:
  explicit ForwardSource(const StreamedFile& file) : file_(file), window_(file.head) {}
  uint64_t size() const override { return file_.size; }

  void read(uint64_t offset, char* out, size_t size) override {
    if (offset < start_) throw_range_error(offset, size);
    while (start_ + window_.size() < offset + size) {
      const uint64_t consumed_size = std::min<uint64_t>(offset - start_, window_.size());
      window_.erase(0, consumed_size);
      start_ += consumed_size;
      const std::string_view bytes = file_.read_chunk();
      if (bytes.empty()) throw_range_error(offset, size);
      window_ += bytes;
    }
    std::memcpy(out, window_.data() + (offset - start_), size);
  }

 private:
  [[noreturn]] void throw_range_error(uint64_t offset, size_t size) const {
    Reader::from_bytes({}, file_.name)
        .throw_corrupt(
            std::format("an archive member (offset {}, size {}) is outside the readable data", offset, size));
  }

  const StreamedFile& file_;
  std::string window_;
  uint64_t start_ = 0;
};

class StreamedMemberStore : public MemberStore {
 public:
  Reader buffer_member(const Reader& member) override {
    const ChunkSource read_chunk = make_chunk_source(member);
    std::string head(read_chunk());
    return capture_stream(std::move(head), read_chunk, member.size(), member.name());
  }

  void compact_section(SectionView& section_view) override {
    section_view.bytes = capture_fatbins(make_chunk_source(section_view.bytes), section_view.bytes.name(), budget_);
    section_view.elf = {};
  }

 private:
  RetentionBudget budget_;
};

}  // namespace

ChunkSource make_chunk_source(const Reader& bytes) {
  return [bytes, offset = uint64_t{0}, chunk = std::string()]() mutable {
    chunk = bytes.read_at_most(offset, size_t{64} << 10);
    offset += chunk.size();
    return std::string_view(chunk);
  };
}

Binary read_streamed_binary(const StreamedFile& file, std::string_view file_name, ReadDepth depth) {
  // The roles of a static archive's fatbins are recorded only in the section header table of each member.
  if (file.size > kMaxBufferedMemberBytes && detect_format(file.head) == FileFormat::Archive) {
    StreamedMemberStore members;
    const Reader bytes(std::make_shared<ForwardSource>(file), file.name);
    Binary binary = read_binary(bytes, file_name, depth, nullptr, &members);
    // The enclosing archive's checksum is verified only at the end of the member.
    while (!file.read_chunk().empty()) {
    }
    return binary;
  }
  return read_binary(capture_stream(file.head, file.read_chunk, file.size, file.name), file_name, depth);
}

}  // namespace cuda_arch
