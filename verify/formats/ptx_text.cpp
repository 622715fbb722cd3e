#include "verify/formats/ptx_text.h"

namespace cuda_arch {
namespace {

// Searches for the function's name, which `file` contains whether it links the function or resolves it at run time.
bool references_ptx_loader(const Reader& file) {
  constexpr size_t kChunkBytes = size_t{1} << 20;
  constexpr size_t kOverlapBytes = 32;
  if (!file.is_complete()) return true;
  for (uint64_t offset = 0; offset < file.size(); offset += kChunkBytes) {
    const std::string chunk = file.read_at_most(offset, kChunkBytes + kOverlapBytes);
    for (const char* name : {"cuModuleLoad", "cuLibraryLoad", "cudaLibraryLoad", "cuLinkAdd"}) {
      if (contains(chunk, name)) return true;
    }
  }
  return false;
}

}  // namespace

size_t find_ptx_target(std::string_view bytes) {
  // Of the letters in `kPtxTarget`, `g` is the rarest in code and data.
  constexpr size_t kRareLetterIndex = 4;
  for (size_t offset = bytes.find('g', kRareLetterIndex); offset != std::string_view::npos;
       offset = bytes.find('g', offset + 1)) {
    if (bytes[offset - kRareLetterIndex] == '.' &&
        bytes.substr(offset - kRareLetterIndex, kPtxTarget.size()) == kPtxTarget)
      return offset - kRareLetterIndex;
  }
  return std::string_view::npos;
}

std::optional<PtxVersion> parse_ptx_version_operand(std::string_view operand) {
  const int major_version = parse_int(consume_token(operand, "."));
  const int minor_version = operand.size() == 1 ? parse_int(operand) : -1;
  if (major_version < 1 || major_version > 99 || minor_version < 0) return {};
  return PtxVersion{major_version, minor_version};
}

Fatbin EmbeddedPtxReader::read_module(const Reader& bytes, uint64_t target_offset) {
  constexpr int kMaxAttemptCount = 100000;
  constexpr std::string_view kVersion = ".version ";
  const uint64_t look_behind_size = target_offset < kPtxLookBehindBytes ? target_offset : kPtxLookBehindBytes;
  const size_t version_offset = bytes.read_bytes(target_offset - look_behind_size, look_behind_size).rfind(kVersion);
  if (version_offset == std::string_view::npos || loader_reference_ == LoaderReference::Absent ||
      ++attempt_count_ > kMaxAttemptCount)
    return {};
  FatbinEntry entry;
  entry.offset = target_offset - look_behind_size + version_offset;
  const std::string head = bytes.read_at_most(entry.offset, kPtxLookAheadBytes);
  const std::string_view text = head.c_str();
  std::string_view after_version = text.substr(kVersion.size());
  std::string_view after_target =
      text.substr(text.size() < look_behind_size - version_offset ? text.size() : look_behind_size - version_offset);
  consume_token(after_target, " ");
  const std::optional<ArchSpec> spec = parse_arch_spec(consume_token(after_target, " \t\r\n,"));
  entry.ptx_version = parse_ptx_version_operand(consume_token(after_version, " \t\r\n"));
  if (!spec || !entry.ptx_version || !contains(after_target, ".entry")) return {};
  if (loader_reference_ == LoaderReference::Unknown)
    loader_reference_ = references_ptx_loader(file_) ? LoaderReference::Present : LoaderReference::Absent;
  if (loader_reference_ == LoaderReference::Absent) return {};
  entry.image = {spec->cc, spec->suffix, ImageKind::Ptx};
  entry.stored_size = entry.decompressed_size = text.size();
  return {{entry}, FatbinRole::Embedded, 0, entry.offset, entry.stored_size};
}

}  // namespace cuda_arch
