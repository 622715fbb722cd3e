// The entries of a fatbin.

#include "verify/formats/formats.h"

namespace cuda_arch {
namespace {

constexpr uint64_t kMinEntryHeaderBytes = 48;
constexpr uint64_t kGroupKind = 0x100;
constexpr uint64_t kMaxArchNumber = 999;

// The header of an entry: see docs/formats.md.
constexpr Field kEntryKind{0, 2};
constexpr Field kEntryMarker{2, 2};
constexpr Field kHeaderSize{4, 4};
constexpr Field kStoredSize{8, 8};
constexpr Field kCompressedSize{16, 4};
constexpr Field kExtraOffset{20, 4};
constexpr Field kMinorVersion{24, 2};
constexpr Field kMajorVersion{26, 2};
constexpr Field kArchitecture{28, 4};
constexpr Field kNameOffset{32, 4};
constexpr Field kEntryFlags{40, 8};
constexpr Field kDecompressedSize{56, 8};

ImageKind decode_image_kind(uint64_t number) {
  switch (number) {
    case 1:
      return ImageKind::Ptx;
    case 2:
      return ImageKind::Cubin;
    case 8:
      return ImageKind::Lto;
    case 0x80:
      return ImageKind::Tile;
    default:
      return ImageKind::Unknown;
  }
}

FatbinEntry decode_entry(const Record<kMinEntryHeaderBytes>& header, uint64_t offset) {
  constexpr uint64_t kLz4 = 0x2000;
  constexpr uint64_t kZstd = 0x8000;
  constexpr uint64_t kProprietaryCodecs = 0x11000;
  constexpr uint64_t kSpecific = 0x100000;
  constexpr uint64_t kFamily = 0x200000;
  const ImageKind kind = decode_image_kind(header.get_field<kEntryKind>());
  const uint64_t flags = header.get_field<kEntryFlags>();
  const int major_version = static_cast<int>(header.get_field<kMajorVersion>());
  const int minor_version = static_cast<int>(header.get_field<kMinorVersion>());
  FatbinEntry entry;
  entry.image.cc = from_arch_number(static_cast<int>(header.get_field<kArchitecture>()));
  entry.image.kind = kind;
  if ((flags & kFamily) != 0) entry.image.suffix = 'f';
  if ((flags & kSpecific) != 0) entry.image.suffix = 'a';
  if ((flags & kLz4) != 0) entry.codec = Codec::Lz4;
  if ((flags & kZstd) != 0) entry.codec = Codec::Zstd;
  if ((flags & kProprietaryCodecs) != 0) entry.codec = Codec::Other;
  if (kind == ImageKind::Ptx && (major_version != 0 || minor_version != 0))
    entry.ptx_version = PtxVersion{major_version, minor_version};
  // The entry of a cubin with ELF ABI version 8 has the version 1.8.
  entry.new_abi = kind == ImageKind::Cubin && (major_version > 1 || (major_version == 1 && minor_version >= 8));
  entry.offset = offset;
  entry.stored_size = entry.decompressed_size = header.get_field<kStoredSize>();
  const uint64_t compressed_size = header.get_field<kCompressedSize>();
  if (entry.codec != Codec::None && compressed_size != 0 && compressed_size < entry.stored_size)
    entry.stored_size = compressed_size;
  return entry;
}

}  // namespace

const char* read_entry(const Reader& bytes, uint64_t& offset, uint64_t end, FatbinEntry& entry) {
  if (end - offset < kMinEntryHeaderBytes) return "has a truncated header";
  const auto header = bytes.read_record<kMinEntryHeaderBytes>(offset);
  const uint64_t size = header.get_field<kHeaderSize>();
  const uint64_t payload_size = header.get_field<kStoredSize>();
  if (size < kMinEntryHeaderBytes || size > end - offset || payload_size > end - offset - size) {
    return "has an invalid header size or payload size";
  }
  if (header.get_field<kArchitecture>() > kMaxArchNumber) return "has an architecture number above 999";
  entry = decode_entry(header, offset + size);
  if (entry.codec != Codec::None)
    entry.decompressed_size =
        size >= kDecompressedSize.offset + kDecompressedSize.size ? bytes.read_field(kDecompressedSize, offset) : 0;
  if (header.get_field<kEntryKind>() == kGroupKind) entry.group_size = entry.decompressed_size;
  const uint64_t name_offset = header.get_field<kNameOffset>();
  if (name_offset != 0 && name_offset < size) entry.name_distance = static_cast<uint32_t>(size - name_offset);
  offset += size + payload_size;
  return nullptr;
}

// The group's header contains the headers of its images. These vary in size and do not record that size, so each one is
// recognized by its marker, and by an image range that starts at or after the end of the previous image.
const char* read_group(const Reader& bytes, uint64_t offset, const FatbinEntry& group,
                       std::vector<FatbinEntry>& entries) {
  constexpr uint64_t kDefaultHeaderBytes = 64;
  const Reader header = bytes.get_slice(offset, group.offset - offset, "the group header");
  const uint64_t table_offset = header.read_field(kExtraOffset);
  if (!header.contains_range(table_offset, 8)) return "is a group without an image table";
  uint64_t remaining_count = header.read_u32(table_offset);
  uint64_t previous_image_end = 0;
  for (uint64_t header_offset = table_offset + 8;
       remaining_count > 0 && header.contains_range(header_offset, kDefaultHeaderBytes); header_offset += 8) {
    const auto record = header.read_record<kMinEntryHeaderBytes>(header_offset);
    const uint64_t start = record.get_field<kHeaderSize>();
    const uint64_t size = record.get_field<kStoredSize>();
    const bool is_valid_range =
        start >= previous_image_end && start <= group.group_size && size <= group.group_size - start;
    if (record.get_field<kEntryMarker>() != 0x0101 || !is_valid_range ||
        record.get_field<kArchitecture>() > kMaxArchNumber)
      continue;
    FatbinEntry entry = decode_entry(record, group.offset);
    entry.codec = group.codec;
    entry.stored_size = group.stored_size;
    entry.group_size = group.group_size;
    entry.offset_in_group = start;
    const uint64_t name_offset = record.get_field<kNameOffset>();
    if (name_offset != 0 && name_offset < header.size() - header_offset)
      entry.name_distance = static_cast<uint32_t>(header.size() - header_offset - name_offset);
    entries.push_back(entry);
    previous_image_end = start + size;
    header_offset += kDefaultHeaderBytes - 8;
    --remaining_count;
  }
  return remaining_count == 0 ? nullptr : "is a group with fewer image headers than its image count";
}

}  // namespace cuda_arch
