// What a file's kernels and strings show beyond its architecture sets. This decompresses images, so `Policy::Local`
// asks for it only when a file would otherwise fail.
#pragma once

#include <map>
#include <set>

#include "verify/compatibility/arch_set_summary.h"
#include "verify/formats/payload.h"

namespace cuda_arch {

enum class KernelMatch {
  Exact,
  IgnoreConstants,  ///< Template arguments that are integer constants may differ.
};
/// `Unknown` if the answer depends on an image that is compressed with no decompressor, or that a stream did not
/// retain.
enum class Answer { No, Yes, Unknown };

class CodeEvidence {
 public:
  CodeEvidence(const Binary& binary, Decompressor decompress) : binary_(binary), decompress_(decompress) {}

  /// Whether `fatbin` has kernels, and each of them is in a fatbin of one of the `groups`.
  Answer has_kernels(const std::vector<const FatbinGroup*>& groups, const Fatbin& fatbin, KernelMatch match);
  /// Whether the file's read-only data shows that it statically links cuBLAS, cuDNN or another NVIDIA library with
  /// per-generation fatbins.
  bool links_nvidia_library();

 private:
  /// Mangled names, each once as it is and once without its constants.
  struct KernelSet {
    std::set<std::string> names;
    bool is_complete = true;
  };
  const KernelSet& get_group_kernels(const FatbinGroup& group);

  const Binary& binary_;
  Decompressor decompress_;
  std::map<const FatbinGroup*, KernelSet> group_kernels_;
  std::optional<bool> links_nvidia_library_;
};

}  // namespace cuda_arch
