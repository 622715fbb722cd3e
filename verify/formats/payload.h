// The contents of a fatbin's images. Payloads are slow to read, so callers parse them only if the headers are not
// enough.
#pragma once

#include "verify/formats/binary.h"

namespace cuda_arch {

/// Fills `out`, which already has the decompressed size. Returns false if `compressed` is corrupt. The caller supplies
/// this function, because verify/ uses no library. If it is null, a compressed fatbin is assumed to contain code.
using Decompressor = bool (*)(Codec codec, std::string_view compressed, std::string& out);

/// A larger image certainly contains code. Cubins without kernels reach 9 KB.
constexpr uint64_t kMaxStubBytes = uint64_t{24} << 10;
constexpr size_t kMaxKernelNameCount = 3;

struct PayloadInfo {
  bool has_code = false;                 ///< The image defines kernels, device functions or variables.
  std::vector<std::string> kernels;      ///< The mangled names, up to the requested count.
  std::optional<CudaVersion> toolkit{};  ///< The toolkit version that a cubin records.
  char suffix = 0;                       ///< The suffix in the `.target` directive of PTX.
};
PayloadInfo parse_cubin_payload(const Reader& cubin, size_t max_kernel_count = kMaxKernelNameCount);
PayloadInfo parse_ptx_payload(std::string_view text, size_t max_kernel_count = kMaxKernelNameCount);

/// Returns nothing if the image is neither a cubin nor PTX, was not retained, or cannot be decompressed by
/// `decompress`.
std::optional<PayloadInfo> parse_entry_payload(const Binary& binary, const Fatbin& fatbin, const FatbinEntry& entry,
                                               Decompressor decompress, size_t max_kernel_count = kMaxKernelNameCount);
/// Returns the entry of `kind` with the smallest decompressed size, or null. If `decompress` is null, compressed
/// entries are skipped.
const FatbinEntry* find_smallest_entry(const Fatbin& fatbin, ImageKind kind, Decompressor decompress);

/// Returns the mangled names of all kernels of `fatbin`, or nothing if none of its images can be parsed.
std::optional<std::vector<std::string>> list_all_kernels(const Binary& binary, const Fatbin& fatbin,
                                                         Decompressor decompress);

/// Returns false for a link stub, and for the fatbin of a source file without device code.
bool has_code(const Binary& binary, const Fatbin& fatbin, Decompressor decompress);
/// Returns the toolkit version that built the fatbins in the standard sections, or nothing if it is unknown. The result
/// is a lower bound if the cubins are too large to parse.
std::optional<CudaVersion> detect_toolkit_version(const Binary& binary, Decompressor decompress);

}  // namespace cuda_arch
