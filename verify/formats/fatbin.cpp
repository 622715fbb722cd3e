// Fatbins: a 16-byte header, followed by consecutive entries.

#include "verify/formats/formats.h"
#include "verify/formats/ptx_text.h"

namespace cuda_arch {
namespace {

constexpr size_t kMaxEntryCount = 4096;
constexpr size_t kMaxFatbinCount = 1000000;

// Reads the fatbin at `offset` into `fatbin`. Returns the detail of the error, or "" on success.
std::string parse_fatbin(const Reader& bytes, uint64_t offset, Fatbin& fatbin) {
  if (!bytes.contains_range(offset, kFatbinHeaderBytes))
    return bytes.format_range_error(offset, kFatbinHeaderBytes, "the fatbin header");
  const auto header = bytes.read_record<kFatbinHeaderBytes>(offset);
  if (std::string_view(header.bytes, 8) != kFatbinMagic)
    return str_cat({"expected the fatbin magic at offset ", offset});
  const uint64_t size = header.get_field<kFatbinSizeField>();
  if (!bytes.contains_range(offset + kFatbinHeaderBytes, size))
    return bytes.format_range_error(offset + kFatbinHeaderBytes, size, "the fatbin data");
  fatbin.offset = offset;
  fatbin.size = kFatbinHeaderBytes + size;
  const uint64_t end = offset + fatbin.size;
  for (uint64_t next_offset = offset + kFatbinHeaderBytes; next_offset < end;) {
    const uint64_t entry_offset = next_offset;
    const auto format_entry_error = [&](const char* error) {
      return str_cat({"the entry at offset ", entry_offset, " in the fatbin (offset ", offset, ", size ", fatbin.size,
                      ") ", error});
    };
    if (fatbin.entries.size() >= kMaxEntryCount) return format_entry_error("exceeds the limit of 4096 images");
    FatbinEntry entry;
    if (const char* error = read_entry(bytes, next_offset, end, entry)) return format_entry_error(error);
    if (entry.group_size == 0) {
      fatbin.entries.push_back(entry);
    } else if (const char* group_error = read_group(bytes, entry_offset, entry, fatbin.entries)) {
      return format_entry_error(group_error);
    }
  }
  return {};
}

// Returns the offset after the zero bytes at `start`. Linkers insert little padding between fatbins, so a longer run of
// zeros means that code was overwritten. Only Microsoft's incremental linker inserts more, up to megabytes.
uint64_t skip_padding(const Reader& bytes, uint64_t start, bool incremental) {
  constexpr size_t kChunkBytes = 4096;
  constexpr uint64_t kMaxZeroSectionBytes = 512;
  const uint64_t max_padding_bytes = incremental ? bytes.size() : kChunkBytes;
  uint64_t offset = start;
  size_t zero_count = std::string_view::npos;
  while (zero_count == std::string_view::npos && offset < bytes.size() && offset - start <= max_padding_bytes) {
    const std::string chunk = bytes.read_at_most(offset, kChunkBytes);
    zero_count = chunk.find_first_not_of('\0');
    offset += zero_count == std::string_view::npos ? chunk.size() : zero_count;
  }
  const bool is_all_zeros = start == 0 && offset == bytes.size() && offset > kMaxZeroSectionBytes;
  if (offset - start > max_padding_bytes || is_all_zeros)
    bytes.throw_corrupt(
        {"GPU code (offset ", start, ", size at least ", offset - start, ") is overwritten with zeros"});
  return offset;
}

void append_fatbin(Fatbin& fatbin, const SectionView& section_view, size_t section_index, Binary& binary) {
  if (binary.fatbins.size() == kMaxFatbinCount)
    section_view.bytes.throw_corrupt({"the fatbin count exceeds the limit (", kMaxFatbinCount, ")"});
  if (binary.sections.size() == section_index) binary.sections.push_back(section_view);
  fatbin.section_index = section_index;
  binary.fatbins.push_back(std::move(fatbin));
}

}  // namespace

size_t find_fatbin_magic(std::string_view bytes) {
  // The fourth byte is the rarest in code and data.
  for (size_t offset = bytes.find(kFatbinMagic[3], 3); offset != std::string_view::npos;
       offset = bytes.find(kFatbinMagic[3], offset + 1)) {
    if (bytes[offset - 1] == kFatbinMagic[2] && bytes.substr(offset - 3, 8) == kFatbinMagic) return offset - 3;
  }
  return std::string_view::npos;
}

void read_fatbins(const SectionView& section_view, FatbinRole role, Binary& binary) {
  const Reader& bytes = section_view.bytes;
  const size_t section_index = binary.sections.size();
  for (uint64_t offset = 0; offset < bytes.size();) {
    if (bytes.read_u8(offset) == 0) {
      offset = skip_padding(bytes, offset, section_view.incremental);
      continue;
    }
    Fatbin fatbin{{}, role};
    if (const std::string error = parse_fatbin(bytes, offset, fatbin); !error.empty()) bytes.throw_corrupt(error);
    offset += fatbin.size;
    append_fatbin(fatbin, section_view, section_index, binary);
  }
}

void mark_device_link_outputs(const Reader& segment, size_t first_index, Binary& binary,
                              const std::function<uint64_t(uint64_t)>& read_pointer) {
  constexpr size_t kMaxDeviceLinkCount = 256;
  std::vector<uint64_t> pointers;
  for (uint64_t offset = 0; segment.contains_range(offset, 16) && pointers.size() < kMaxDeviceLinkCount; offset += 8) {
    if (std::string_view(segment.read_record<8>(offset).bytes, 8) == kLinkRecord)
      pointers.push_back(read_pointer(offset + 8));
  }
  size_t unknown_pointer_count = 0;
  for (const uint64_t pointer : pointers) unknown_pointer_count += pointer == 0 ? 1 : 0;
  std::vector<Fatbin*> without_ptx;
  for (size_t i = first_index; i < binary.fatbins.size() && !pointers.empty(); ++i) {
    Fatbin& fatbin = binary.fatbins[i];
    if (fatbin.role != FatbinRole::Ordinary) continue;
    bool cubins_only = true;
    for (const FatbinEntry& entry : fatbin.entries) cubins_only = cubins_only && entry.image.kind == ImageKind::Cubin;
    for (const uint64_t pointer : pointers) {
      if (pointer != 0 && pointer == binary.sections[fatbin.section_index].address + fatbin.offset)
        fatbin.role = FatbinRole::Linked;
    }
    if (cubins_only && fatbin.role == FatbinRole::Ordinary) without_ptx.push_back(&fatbin);
  }
  // The output of a device link never contains PTX. The remaining fatbins without PTX therefore belong to the unknown
  // pointers, unless there are more fatbins than pointers.
  if (without_ptx.size() > unknown_pointer_count) return;
  for (Fatbin* fatbin : without_ptx) fatbin->role = FatbinRole::Linked;
}

void remove_empty_tile_fatbins(size_t first_index, Binary& binary) {
  constexpr ComputeCapability kFirstTileCapability{8, 0};
  size_t retained_count = first_index;
  bool follows_turing_fatbin = false;
  for (size_t i = first_index; i < binary.fatbins.size(); ++i) {
    const ArchSet targets = get_fatbin_targets(binary.fatbins[i]);
    if (!targets.empty() || !follows_turing_fatbin) std::swap(binary.fatbins[retained_count++], binary.fatbins[i]);
    follows_turing_fatbin = !targets.empty() && targets.back().cc < kFirstTileCapability;
  }
  binary.fatbins.resize(retained_count);
}

void scan_for_fatbins(const SectionView& section_view, FatbinRole role, Binary& binary, EmbeddedPtxReader* ptx_reader) {
  constexpr size_t kMinChunkBytes = 256;
  constexpr size_t kMaxChunkBytes = size_t{128} << 10;
  const Reader& bytes = section_view.bytes;
  const size_t section_index = binary.sections.size();
  std::string chunk;
  // The next fatbin usually follows the previous one closely, so the search starts with a small chunk.
  size_t chunk_size = kMinChunkBytes;
  uint64_t invalid_header_count = 0;
  const auto count_invalid_headers = [&](uint64_t count) {
    invalid_header_count += count;
    if (invalid_header_count > kMaxFatbinCount)
      bytes.throw_corrupt({"the number of invalid fatbin and cubin headers exceeds the limit (", kMaxFatbinCount, ")"});
  };
  for (uint64_t offset = bytes.find_next_data(0); bytes.contains_range(offset, kFatbinHeaderBytes);
       offset = bytes.find_next_data(offset)) {
    chunk.resize(chunk_size < bytes.size() - offset ? chunk_size : bytes.size() - offset);
    bytes.read(offset, chunk.data(), chunk.size());
    const size_t fatbin_offset = find_fatbin_magic(chunk);
    const size_t elf_offset = std::string_view(chunk).substr(0, fatbin_offset).find(kElfMagic);
    const std::string_view prefix =
        std::string_view(chunk).substr(0, elf_offset < fatbin_offset ? elf_offset : fatbin_offset);
    const size_t ptx_offset = ptx_reader != nullptr ? find_ptx_target(prefix) : std::string_view::npos;
    if (ptx_offset != std::string_view::npos) {
      Fatbin ptx = ptx_reader->read_module(bytes, offset + ptx_offset);
      offset += ptx_offset + kPtxTarget.size();
      chunk_size = kMinChunkBytes;
      if (!ptx.entries.empty()) append_fatbin(ptx, section_view, section_index, binary);
      continue;
    }
    if (elf_offset != std::string_view::npos) {
      Fatbin cubin = read_embedded_cubin(bytes, offset + elf_offset);
      offset += elf_offset + (cubin.entries.empty() ? kElfMagic.size() : cubin.size);
      chunk_size = kMinChunkBytes;
      if (cubin.entries.empty()) {
        count_invalid_headers(cubin.size / kCubinHeaderBytes);
      } else {
        append_fatbin(cubin, section_view, section_index, binary);
      }
      continue;
    }
    if (fatbin_offset == std::string_view::npos) {
      offset += chunk.size() - (kPtxTarget.size() - 1);
      if (chunk_size < kMaxChunkBytes) chunk_size *= 2;
      continue;
    }
    Fatbin fatbin{{}, role};
    offset += fatbin_offset;
    chunk_size = kMinChunkBytes;
    if (!parse_fatbin(bytes, offset, fatbin).empty() || fatbin.entries.empty()) {
      // Host code that processes fatbins contains the magic as a constant.
      count_invalid_headers(1 + fatbin.entries.size());
      offset += kFatbinMagic.size();
      continue;
    }
    offset += fatbin.size;
    append_fatbin(fatbin, section_view, section_index, binary);
  }
}

}  // namespace cuda_arch
