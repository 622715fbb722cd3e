#include "cli/archives/sparse_capture.h"

#include <algorithm>
#include <cstring>
#include <format>
#include <vector>

#include "probe/base/error.h"
#include "verify/formats/elf_fields.h"
#include "verify/formats/formats.h"
#include "verify/formats/payload.h"
#include "verify/formats/ptx_text.h"

namespace cuda_arch {
namespace {

struct Range {
  uint64_t offset;
  uint64_t size;
  std::string bytes{};  ///< Filled while the stream is read.
};

class SparseSource : public Source {
 public:
  uint64_t size() const override { return size_; }

  void read(uint64_t offset, char* out, size_t size) override {
    std::memset(out, 0, size);
    const auto copy_overlap = [=](const Range& range) {
      const uint64_t from = std::max(offset, range.offset);
      const uint64_t to = std::min(offset + size, range.offset + range.bytes.size());
      if (from < to) std::memcpy(out + (from - offset), range.bytes.data() + (from - range.offset), to - from);
    };
    for (const Range& range : fixed_) copy_overlap(range);
    for (auto range = find_first_range_after(offset); range != found_.end() && range->offset < offset + size; ++range)
      copy_overlap(*range);
  }

  bool is_retained(uint64_t offset, uint64_t size) const override {
    const auto covers_request = [=](const Range& range) {
      return range.offset <= offset && offset + size <= range.offset + range.bytes.size();
    };
    const auto range = find_first_range_after(offset);
    return std::ranges::any_of(fixed_, covers_request) || (range != found_.end() && covers_request(*range));
  }

  // Callers search only for GPU code, and all of it is in `found_`.
  uint64_t find_next_data(uint64_t offset) const override {
    const auto range = find_first_range_after(offset);
    return std::max(offset, range != found_.end() ? range->offset : size_);
  }

  void add_fixed_range(uint64_t offset, uint64_t size) { fixed_.push_back({offset, size}); }
  void add_found_range(uint64_t offset, uint64_t size) { found_.push_back({offset, size}); }
  size_t get_found_count() const { return found_.size(); }

  // `window` contains the most recently read bytes, which start at `offset`.
  void fill_ranges(uint64_t offset, std::string_view window) {
    const auto fill_range = [=](Range& range) {
      const uint64_t filled_end = range.offset + range.bytes.size();
      if (filled_end >= offset && filled_end - offset < window.size())
        range.bytes += window.substr(filled_end - offset, range.size - range.bytes.size());
      return range.bytes.size() == range.size;
    };
    for (Range& range : fixed_) fill_range(range);
    while (filled_count_ < found_.size() && fill_range(found_[filled_count_])) ++filled_count_;
    size_ = offset + window.size();
  }

 private:
  std::vector<Range>::const_iterator find_first_range_after(uint64_t offset) const {
    return std::ranges::partition_point(found_,
                                        [offset](const Range& range) { return range.offset + range.size <= offset; });
  }

  std::vector<Range> fixed_;
  std::vector<Range> found_;  ///< Sorted and disjoint.
  size_t filled_count_ = 0;
  uint64_t size_ = 0;
};

// Parses the fatbins in a stream, and selects the ranges to retain.
class FatbinStreamParser {
 public:
  FatbinStreamParser(SparseSource& source, const std::string& name, RetentionBudget& budget)
      : source_(source), name_(name), budget_(budget) {}

  // Returns the offset from which bytes are still needed.
  uint64_t parse_window(uint64_t offset, std::string_view window, bool is_last) {
    constexpr uint64_t kLookahead = 128;
    const uint64_t end = offset + window.size();
    while (offset_ < end && (is_last || end - offset_ > kLookahead)) {
      const std::string_view rest = window.substr(offset_ - offset);
      if (offset_ < fatbin_end_) {
        consume_entry(rest.substr(0, kLookahead));
        continue;
      }
      const size_t magic = find_fatbin_magic(rest);
      const size_t record = rest.substr(0, magic).find(kLinkRecord);
      const size_t elf = rest.substr(0, std::min(magic, record)).find(kElfMagic);
      const std::string_view unparsed = rest.substr(0, std::min({magic, record, elf}));
      const size_t target = has_fatbin_ ? std::string_view::npos : find_ptx_target(unparsed);
      if (target != std::string_view::npos) {
        if (!is_last && rest.size() - target < kPtxLookAheadBytes) break;
        consume_ptx_text(unparsed, target);
      } else if (elf == 0) {
        consume_cubin(rest.substr(0, kCubinHeaderBytes));
      } else if (elf != std::string_view::npos) {
        offset_ += elf;
      } else if (record != std::string_view::npos) {
        offset_ += record;
        retain_range(16);
        offset_ += 16;
      } else if (magic == std::string_view::npos) {
        offset_ = is_last ? end : end - kPtxLookBehindBytes - kPtxTarget.size();
      } else if (magic != 0) {
        offset_ += magic;
      } else {
        consume_fatbin_header(rest.substr(0, kFatbinHeaderBytes));
      }
    }
    return std::min(offset_, end);
  }

 private:
  void retain_range(uint64_t size) {
    constexpr size_t kMaxRangeCount = 250000;
    if (source_.get_found_count() == kMaxRangeCount) {
      throw_error(ExitCode::BadInput, std::format("{}: the number of fatbins and images in an archive member exceeds "
                                                  "the limit of {}.\n  Extract the file and check it separately.",
                                                  sanitize_for_terminal(name_), kMaxRangeCount));
    }
    source_.add_found_range(offset_, size);
  }

  void consume_ptx_text(std::string_view rest, size_t target) {
    const size_t start = target - std::min(target, kPtxLookBehindBytes);
    const size_t end = std::min({rest.find('\0', target), target + kPtxLookAheadBytes, rest.size()});
    offset_ += start;
    if (budget_.embedded_bytes >= end - start) {
      budget_.embedded_bytes -= end - start;
      retain_range(end - start);
    }
    offset_ += end - start;
  }

  // For any other ELF file, only the magic number is retained, so that the file counts toward kMaxRangeCount.
  void consume_cubin(std::string_view header) {
    const uint64_t size =
        std::max<uint64_t>(get_cubin_size(Reader::from_bytes(std::string(header), name_), 0), kElfMagic.size());
    const bool is_within_budget = size <= budget_.embedded_bytes;
    retain_range(is_within_budget ? size : std::min(size, kCubinHeaderBytes));
    if (is_within_budget) budget_.embedded_bytes -= size;
    offset_ += size;
  }

  void consume_fatbin_header(std::string_view header) {
    has_fatbin_ = true;
    is_first_entry_ = true;
    retain_range(header.size());
    offset_ += header.size();
    const uint64_t size = header.size() == kFatbinHeaderBytes
                              ? Reader::from_bytes(std::string(header), name_).read_field(kFatbinSizeField)
                              : 0;
    fatbin_end_ = offset_ + std::min(size, uint64_t{1} << 48);
  }

  void consume_entry(std::string_view header) {
    std::string padded(header);
    padded.resize(std::max<size_t>(padded.size(), 64));
    uint64_t entry_size = 0;
    FatbinEntry entry;
    if (read_entry(Reader::from_bytes(std::move(padded), name_), entry_size, fatbin_end_ - offset_, entry) != nullptr) {
      fatbin_end_ = 0;
      return;
    }
    const bool is_stub =
        entry.decompressed_size <= kMaxStubBytes && entry_size <= 2 * kMaxStubBytes && budget_.stub_bytes >= entry_size;
    const bool is_sample = !is_stub && is_first_entry_ && !contains_target(budget_.sampled_targets, entry.image) &&
                           entry_size <= std::min(2 * kMiB, budget_.sample_bytes);
    // A group's header contains the headers of its images.
    const uint64_t header_size = std::min<uint64_t>(entry.offset, entry.group_size != 0 ? kMiB : 256);
    const uint64_t size = is_sample || is_stub ? entry_size : header_size;
    if (is_stub) budget_.stub_bytes -= entry_size;
    if (is_sample) budget_.sample_bytes -= entry_size;
    if (is_sample) insert_target(budget_.sampled_targets, entry.image);
    is_first_entry_ = is_first_entry_ && entry.image.kind != ImageKind::Cubin;
    retain_range(size);
    offset_ += entry_size;
  }

  SparseSource& source_;
  const std::string& name_;
  RetentionBudget& budget_;
  uint64_t offset_ = 0;
  uint64_t fatbin_end_ = 0;
  bool has_fatbin_ = false;
  bool is_first_entry_ = false;  ///< No cubin of the current fatbin has been read.
};

// The section name table almost always directly precedes the section header table.
void retain_section_table(const std::string& head, SparseSource& source) {
  if (detect_format(head) != FileFormat::Elf) return;
  const Reader header = apply_elf_byte_order(Reader::from_bytes(head.substr(0, 64), ""));
  const uint64_t table = header.read_field(get_elf_fields(header).e_shoff);
  const uint64_t start = table - std::min(table, 2 * kMiB);
  if (table < uint64_t{1} << 48) source.add_fixed_range(start, table - start + 8 * kMiB);
}

Reader capture_remaining_stream(const std::shared_ptr<SparseSource>& source, std::string window,
                                const ChunkSource& read_chunk, const std::string& name, RetentionBudget& budget) {
  FatbinStreamParser parser(*source, name, budget);
  for (uint64_t offset = 0;;) {
    const std::string_view bytes = read_chunk();
    window += bytes;
    const uint64_t keep_from = parser.parse_window(offset, window, bytes.empty());
    source->fill_ranges(offset, window);
    if (bytes.empty()) return {source, name};
    window.erase(0, keep_from - offset);
    offset = keep_from;
  }
}

}  // namespace

Reader capture_stream(std::string head, const ChunkSource& read_chunk, uint64_t size, const std::string& name) {
  std::string window = std::move(head);
  window.reserve(size <= kMaxBufferedMemberBytes ? size : 0);
  while (window.size() <= kMaxBufferedMemberBytes && size <= kMaxBufferedMemberBytes) {
    const std::string_view bytes = read_chunk();
    if (bytes.empty()) return Reader::from_bytes(std::move(window), name);
    window += bytes;
  }

  const auto source = std::make_shared<SparseSource>();
  source->add_fixed_range(0, kMiB);
  if (size > kMaxBufferedMemberBytes) source->add_fixed_range(size - 4 * kMiB, 4 * kMiB);
  retain_section_table(window, *source);
  RetentionBudget budget;
  return capture_remaining_stream(source, std::move(window), read_chunk, name, budget);
}

Reader capture_fatbins(const ChunkSource& read_chunk, const std::string& name, RetentionBudget& budget) {
  return capture_remaining_stream(std::make_shared<SparseSource>(), {}, read_chunk, name, budget);
}

}  // namespace cuda_arch
