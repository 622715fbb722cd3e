// The parsers, one for each file format. Each appends the fatbins that it finds to a Binary.
#pragma once

#include <functional>

#include "verify/formats/binary.h"

namespace cuda_arch {

struct ReadContext {
  Binary& binary;
  ReadDepth depth;
  const std::string* directory;  ///< See `read_binary`.
  std::string member{};          ///< The name of the archive member that is being read, if any.
  int archive_depth = 0;         ///< The number of archives that enclose the file.
  MemberStore* store = nullptr;
};

/// Selects a parser by the content of `file`. Does nothing if the format is unknown.
void read_detected_format(const Reader& file, const ReadContext& context);
void read_elf(const Reader& file, const ReadContext& context);
void read_archive(const Reader& file, const ReadContext& context);
void read_coff(const Reader& file, const ReadContext& context);
void read_ptx(const Reader& file, const ReadContext& context);
void read_cubin(const Reader& file, const ReadContext& context);
DynamicDependencies read_elf_dependencies(const Reader& file);
DynamicDependencies read_coff_dependencies(const Reader& file);
bool is_coff(std::string_view head);
bool is_ptx(std::string_view head);

constexpr std::string_view kFatbinMagic{"\x50\xED\x55\xBA\x01\x00\x10\x00", 8};
/// The start of a .nvFatBinSegment record for the output of a device link. A pointer to that fatbin follows.
constexpr std::string_view kLinkRecord{"\xB1\x43\x62\x46\x02\x00\x00\x00", 8};

/// The start of a cubin, and of any other little-endian ELF64 file.
constexpr std::string_view kElfMagic{"\177ELF\x02\x01\x01"};
constexpr uint64_t kCubinHeaderBytes = 64;
/// Returns the size of the cubin at `offset`, computed from its ELF header alone, or 0 if there is no cubin header.
uint64_t get_cubin_size(const Reader& bytes, uint64_t offset);
/// Reads a cubin that is embedded as an array, without a fatbin header. If there is no valid cubin at `offset`, the
/// result has no entries, and its `size` is that of the range that was parsed.
Fatbin read_embedded_cubin(const Reader& bytes, uint64_t offset);

constexpr uint64_t kFatbinHeaderBytes = 16;
/// The size of a fatbin without its header.
inline constexpr Field kFatbinSizeField{8, 8};
/// Reads the entry header at `offset`, in a fatbin that ends at `end`, and advances `offset` past the payload. Returns
/// null, or an error that completes the sentence "the entry ...". The entry of a group has a `group_size` and is not an
/// image.
const char* read_entry(const Reader& bytes, uint64_t& offset, uint64_t end, FatbinEntry& entry);
/// Appends the images of `group`, whose header is at `offset`, to `entries`. Returns null or an error, like
/// `read_entry`.
const char* read_group(const Reader& bytes, uint64_t offset, const FatbinEntry& group,
                       std::vector<FatbinEntry>& entries);

/// Reads a section that contains only fatbins and zero padding.
void read_fatbins(const SectionView& section_view, FatbinRole role, Binary& binary);
class EmbeddedPtxReader;
/// Searches arbitrary data for the magic of fatbins and cubins, and for PTX text unless `ptx_reader` is null.
void scan_for_fatbins(const SectionView& section_view, FatbinRole role, Binary& binary,
                      EmbeddedPtxReader* ptx_reader = nullptr);
/// Removes the empty fatbin that `nvcc --enable-tile` writes after each Turing-only fatbin, from `first_index` on.
void remove_empty_tile_fatbins(size_t first_index, Binary& binary);
/// Returns the offset of the first `kFatbinMagic` in `bytes`, or npos.
size_t find_fatbin_magic(std::string_view bytes);
/// Adds a standalone cubin or PTX file as a fatbin with one entry.
void add_standalone_image(const Reader& file, FatbinEntry entry, const ReadContext& context);

/// Sets the role `Linked` on the fatbins from `first_index` on that `segment` (.nvFatBinSegment) records as the output
/// of a device link. `read_pointer` returns the pointer at an offset in `segment`, or 0 if its value is unknown.
void mark_device_link_outputs(const Reader& segment, size_t first_index, Binary& binary,
                              const std::function<uint64_t(uint64_t)>& read_pointer);

}  // namespace cuda_arch
