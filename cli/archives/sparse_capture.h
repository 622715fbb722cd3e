// A large archive member can be read only once, sequentially. The byte ranges that the format readers need are retained
// during that pass, so that the same readers work on files on disk and on archive members.
#pragma once

#include <functional>

#include "probe/cuda/architecture.h"
#include "verify/formats/reader.h"

namespace cuda_arch {

/// Returns the next bytes of a stream, or an empty view at its end.
using ChunkSource = std::function<std::string_view()>;

constexpr uint64_t kMiB = uint64_t{1} << 20;
constexpr uint64_t kMaxBufferedMemberBytes = 8 * kMiB;

/// The number of payload bytes that may still be retained for one file.
struct RetentionBudget {
  uint64_t stub_bytes = 8 * kMiB;
  uint64_t embedded_bytes = 8 * kMiB;  ///< For cubins and PTX text outside fatbins.
  uint64_t sample_bytes = 6 * kMiB;
  ArchSet sampled_targets;  ///< One whole image is retained for each, to provide kernel names and the toolkit version.
};

/// Retains only the ranges of fatbins, cubins and PTX text.
Reader capture_fatbins(const ChunkSource& read_chunk, const std::string& name, RetentionBudget& budget);

/// Retains all of a member of up to `kMaxBufferedMemberBytes`. Of a larger one, retains the start and end, the section
/// header table, every fatbin and entry header, the device link records, and images small enough to be link stubs.
/// `size` is 0 if it is unknown.
Reader capture_stream(std::string head, const ChunkSource& read_chunk, uint64_t size, const std::string& name);

}  // namespace cuda_arch
