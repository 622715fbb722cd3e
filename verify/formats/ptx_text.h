// PTX that host code embeds as a string constant and passes to the driver, as Rust executables do.
#pragma once

#include "verify/formats/binary.h"

namespace cuda_arch {

constexpr std::string_view kPtxTarget = ".target sm_";
/// The number of bytes that are read before and after `kPtxTarget`.
constexpr size_t kPtxLookBehindBytes = 64;
constexpr size_t kPtxLookAheadBytes = size_t{32} << 10;

/// Returns the offset of the first `kPtxTarget`, or npos.
size_t find_ptx_target(std::string_view bytes);
/// Parses the operand of the `.version` directive: "8.4".
std::optional<PtxVersion> parse_ptx_version_operand(std::string_view operand);

/// Reads the PTX string constants of one file.
class EmbeddedPtxReader {
 public:
  explicit EmbeddedPtxReader(Reader file) : file_(std::move(file)) {}
  /// Reads the PTX around the `kPtxTarget` at `target_offset` in `bytes`. The result has no entries if the text is not
  /// a PTX module, if it has no kernel, or if the file references no function that loads PTX.
  Fatbin read_module(const Reader& bytes, uint64_t target_offset);

 private:
  enum class LoaderReference { Unknown, Present, Absent };

  Reader file_;
  LoaderReference loader_reference_ = LoaderReference::Unknown;
  int attempt_count_ = 0;
};

}  // namespace cuda_arch
