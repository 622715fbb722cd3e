// Synthetic fatbins, for layouts that are slow to compile or that no compiler generates.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/unit/support.h"
#include "verify/formats/formats.h"

namespace cuda_arch {

/// Writes `value` as a little-endian integer of `size` bytes.
inline void write_uint(std::string& bytes, size_t offset, int size, uint64_t value) {
  for (int i = 0; i < size; ++i) bytes[offset + i] = static_cast<char>(value >> (8 * i));
}

/// Returns the value of the kind field in an entry header.
inline uint64_t encode_image_kind(ImageKind kind) {
  switch (kind) {
    case ImageKind::Ptx:
      return 1;
    case ImageKind::Cubin:
      return 2;
    case ImageKind::Lto:
      return 8;
    default:
      return 32;
  }
}

/// Returns a fatbin with one entry for each of `targets`. The payloads cannot be parsed, so the fatbin counts as code.
inline std::string make_fatbin_bytes(const ArchSet& targets, size_t payload_size = 16, uint64_t flags = 0) {
  std::string bytes(kFatbinMagic);
  bytes.resize(kFatbinHeaderBytes);
  for (const ArchTarget target : targets) {
    std::string entry(64 + payload_size, '\0');
    write_uint(entry, 0, 2, encode_image_kind(target.kind));
    write_uint(entry, 4, 4, 64);
    write_uint(entry, 8, 8, payload_size);
    write_uint(entry, 24, 4, target.kind == ImageKind::Ptx ? 0x80000 : 0x10007);
    write_uint(entry, 28, 4, to_arch_number(target.cc));
    write_uint(entry, 40, 8,
               flags | (target.suffix == 'a' ? 0x100000 : 0) | (target.suffix == 'f' ? 0x200000 : 0) |
                   (target.kind == ImageKind::Ptx ? 0x10000 : 0));
    bytes += entry;
  }
  write_uint(bytes, kFatbinSizeField.offset, kFatbinSizeField.size, bytes.size() - kFatbinHeaderBytes);
  return bytes;
}

/// `count` identical fatbins.
struct SyntheticFatbins {
  int count;
  ArchSet targets;
  FatbinRole role = FatbinRole::Ordinary;
  uint64_t flags = 0;
};

inline Binary make_synthetic_binary(std::string_view name, const std::vector<SyntheticFatbins>& groups) {
  Binary binary;
  binary.nvidia = find_nvidia_file(name);
  for (const SyntheticFatbins& group : groups) {
    const Reader bytes = Reader::from_bytes(make_fatbin_bytes(group.targets, 16, group.flags), "");
    for (int i = 0; i < group.count; ++i) read_fatbins({bytes, "", ""}, group.role, binary);
  }
  return binary;
}

}  // namespace cuda_arch
