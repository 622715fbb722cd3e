// The one evaluator: whether a file's GPU code runs on a GPU under a policy. See docs/verdicts.md.
#pragma once

#include <map>

#include "verify/compatibility/file_policy.h"
#include "verify/formats/fatbin_name.h"

namespace cuda_arch {

/// Checks one file against any number of GPUs.
class CompatibilityChecker {
 public:
  CompatibilityChecker(const Binary& binary, Decompressor decompress);

  /// `Full` names the sources and kernels of incompatible fatbins in the reason, which decompresses their images.
  enum class Wording { Full, WithoutNames };
  CompatibilityResult check(const Gpu& gpu, Policy policy, Wording wording = Wording::Full);
  FatbinStatus get_fatbin_status(const Fatbin& fatbin, const Gpu& gpu) const;
  /// Returns the oldest cubin that `gpu` takes from a device link, or nothing if one of the device links has none for
  /// it.
  std::optional<ArchTarget> find_linked_cubin(const Gpu& gpu) const;

  /// The fatbins that decide the verdict: those with code. A device link's output is represented by its inputs.
  const std::vector<const Fatbin*>& fatbins() const { return fatbins_; }
  /// Returns the union of the targets of `fatbins()` and of the device links.
  ArchSet collect_targets() const;
  /// Returns the version of the toolkit that built the file, or a lower bound for it.
  std::optional<CudaVersion> get_toolkit_version() const;
  const Binary& binary() const { return binary_; }
  size_t count_arch_sets() const { return summary_.groups.size(); }
  bool has_primary_set() const { return summary_.has_wide_set; }
  std::string describe(const Fatbin& fatbin) const { return describe_fatbin(binary_, fatbin, decompress_); }

 private:
  /// The fatbins that have the file's verdict and its worst status, in file order.
  struct DecidingFatbins {
    FatbinStatus status = FatbinStatus::Cubin;
    std::vector<const Fatbin*> fatbins{};
    std::string exemption_descriptions{};
  };
  void select_fatbins();
  FatbinStatus get_unlinked_status(const Fatbin& fatbin, const Gpu& gpu) const;
  CompatibilityResult evaluate_fatbins(const Gpu& gpu, Policy policy, DecidingFatbins& deciding);
  void check_runtime_version(const Gpu& gpu, CompatibilityResult& result) const;
  void explain_result(const Gpu& gpu, const DecidingFatbins& deciding, Wording wording, CompatibilityResult& result);
  std::string format_fatbin_names(const std::vector<const Fatbin*>& fatbins);

  const Binary& binary_;
  Decompressor decompress_;
  std::vector<const Fatbin*> fatbins_;
  std::vector<ArchSet> device_links_;  ///< The architecture set of each device link's output.
  bool has_ordinary_code_ = false;
  ArchSetSummary summary_;
  std::vector<size_t> group_indices_;  ///< The index in `summary_` for each item of `Binary::fatbins` that has a group.
  CodeEvidence evidence_;
  std::map<const Fatbin*, std::string> names_;
  mutable bool is_toolkit_detected_ = false;
  mutable std::optional<CudaVersion> toolkit_;
};

}  // namespace cuda_arch
