#include "verify/formats/payload.h"

#include "probe/cuda/version.h"
#include "verify/formats/elf_file.h"

namespace cuda_arch {
namespace {

constexpr uint64_t kMaxDecompressedBytes = uint64_t{8} << 20;
/// The cubin of a link stub has at most 1,896 bytes. The cubin of any non-empty kernel is larger.
constexpr uint64_t kMinKernelCubinBytes = 2048;

// Without a decompressor, a link stub is recognized by its size alone.
bool is_compressed_stub(const FatbinEntry& entry) {
  const bool is_compressed_cubin = entry.image.kind == ImageKind::Cubin && entry.codec != Codec::None;
  return is_compressed_cubin && entry.decompressed_size != 0 && entry.decompressed_size < kMinKernelCubinBytes;
}

}  // namespace

std::optional<PayloadInfo> parse_entry_payload(const Binary& binary, const Fatbin& fatbin, const FatbinEntry& entry,
                                               Decompressor decompress, size_t max_kernel_count) {
  const ImageKind kind = entry.image.kind;
  if ((kind != ImageKind::Cubin && kind != ImageKind::Ptx) || entry.stored_size < 8) return {};
  const Reader& section = binary.sections[fatbin.section_index].bytes;
  Reader payload = section.get_slice(entry.offset, entry.stored_size, "the image payload");
  if (!payload.is_complete()) return {};
  if (entry.codec != Codec::None) {
    const uint64_t size = entry.group_size != 0 ? entry.group_size : entry.decompressed_size;
    if (decompress == nullptr || entry.codec == Codec::Other || size == 0) return {};
    if (size > kMaxDecompressedBytes || entry.stored_size > kMaxDecompressedBytes) return {};
    std::string decompressed(size, '\0');
    if (!decompress(entry.codec, payload.read_bytes(0, entry.stored_size), decompressed)) {
      section.throw_corrupt({"the image payload (offset ", entry.offset, ", size ", entry.stored_size,
                             ") cannot be decompressed to ", size, " bytes"});
    }
    payload = Reader::from_bytes(std::move(decompressed), section.name())
                  .get_slice(0, size, "the decompressed payload")
                  .get_slice(entry.offset_in_group, entry.decompressed_size, "the decompressed image");
  }
  if (kind == ImageKind::Ptx)
    return parse_ptx_payload(payload.read_at_most(0, kMaxDecompressedBytes), max_kernel_count);
  if (payload.read_at_most(0, 4) != "\177ELF") return {};
  return parse_cubin_payload(payload, max_kernel_count);
}

const FatbinEntry* find_smallest_entry(const Fatbin& fatbin, ImageKind kind, Decompressor decompress) {
  const FatbinEntry* smallest = nullptr;
  for (const FatbinEntry& entry : fatbin.entries) {
    if (entry.image.kind != kind || (decompress == nullptr && entry.codec != Codec::None)) continue;
    if (smallest == nullptr || entry.decompressed_size < smallest->decompressed_size) smallest = &entry;
  }
  return smallest;
}

std::optional<std::vector<std::string>> list_all_kernels(const Binary& binary, const Fatbin& fatbin,
                                                         Decompressor decompress) {
  for (const ImageKind kind : {ImageKind::Cubin, ImageKind::Ptx}) {
    const FatbinEntry* entry = find_smallest_entry(fatbin, kind, decompress);
    if (entry == nullptr) continue;
    if (std::optional<PayloadInfo> info = parse_entry_payload(binary, fatbin, *entry, decompress, SIZE_MAX))
      return std::move(info->kernels);
  }
  return {};
}

bool has_code(const Binary& binary, const Fatbin& fatbin, Decompressor decompress) {
  // Only the compiler adds stubs, and only to the standard sections.
  if (fatbin.role == FatbinRole::Embedded) return true;
  // nvprune leaves an empty fatbin if all of its images were for other GPUs.
  if (fatbin.entries.empty()) return fatbin.role != FatbinRole::Linked;
  for (const FatbinEntry& entry : fatbin.entries) {
    if (entry.decompressed_size > kMaxStubBytes) return true;
  }
  bool found_stub = false;
  for (const FatbinEntry& entry : fatbin.entries) {
    found_stub =
        found_stub || (decompress == nullptr && fatbin.role != FatbinRole::Relocatable && is_compressed_stub(entry));
    const std::optional<PayloadInfo> info = parse_entry_payload(binary, fatbin, entry, decompress);
    if (!info) continue;
    if (info->has_code) return true;
    found_stub = true;
  }
  return !found_stub;
}

std::optional<CudaVersion> detect_toolkit_version(const Binary& binary, Decompressor decompress) {
  // Parsing stops after this many small cubins, or after one large cubin.
  constexpr int kMaxSampleCount = 4;
  std::optional<CudaVersion> version;
  const auto raise_version = [&version](CudaVersion lower_bound) {
    if (!version || *version < lower_bound) version = lower_bound;
  };
  int sample_count = 0;
  for (const Fatbin& fatbin : binary.fatbins) {
    if (fatbin.role == FatbinRole::Embedded) continue;
    for (const FatbinEntry& entry : fatbin.entries) {
      // CUDA 13 moved the architectures below 10.0 to the new ABI.
      if (entry.new_abi && entry.image.cc < ComputeCapability{10, 0}) raise_version({13, 0});
      if (entry.ptx_version) raise_version(get_first_cuda_for_ptx(*entry.ptx_version));
    }
    const FatbinEntry* cubin = find_smallest_entry(fatbin, ImageKind::Cubin, decompress);
    if (cubin == nullptr || sample_count >= kMaxSampleCount) continue;
    if (const std::optional<PayloadInfo> info = parse_entry_payload(binary, fatbin, *cubin, decompress)) {
      sample_count += cubin->decompressed_size > kMaxStubBytes ? kMaxSampleCount : 1;
      if (info->toolkit) raise_version(*info->toolkit);
    }
  }
  return version;
}

}  // namespace cuda_arch
