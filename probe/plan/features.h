// AUTO_ARCH_FEATURES: whether a plan uses baseline, family-specific (`f`) or architecture-specific (`a`) targets.
#pragma once

#include "probe/cuda/architecture.h"

namespace cuda_arch {

enum class Preference : char { Baseline, Family, Specific };

struct Features {
  Preference preference = Preference::Baseline;  ///< Applies to compute capabilities without a required target.
  ArchSet required_targets;  ///< Their compute capabilities are built with this suffix, and never as baseline.
};

constexpr const char* kFeatureSyntax = "baseline, family, specific, or architectures with a suffix: 120a;121a";

/// Parses "specific", "120a;121a" or "family;120a" into `features`. Returns false if `text` is invalid.
bool parse_features(std::string_view text, Features& features);
/// Returns the suffix of the required target for `cc`, or 0 if there is none.
char get_required_suffix(const Features& features, ComputeCapability cc);

}  // namespace cuda_arch
