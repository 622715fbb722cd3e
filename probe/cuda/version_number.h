// The three kinds of major.minor number in CUDA. They are distinct types, so that one cannot be passed for another.
#pragma once

#include <optional>

#include "probe/base/text.h"

namespace cuda_arch {

template <class Tag>
struct VersionNumber {
  int major_version = 0;
  int minor_version = 0;

  friend constexpr bool operator==(VersionNumber a, VersionNumber b) {
    return a.major_version == b.major_version && a.minor_version == b.minor_version;
  }
  friend constexpr bool operator<(VersionNumber a, VersionNumber b) {
    return a.major_version != b.major_version ? a.major_version < b.major_version : a.minor_version < b.minor_version;
  }
  friend constexpr bool operator!=(VersionNumber a, VersionNumber b) { return !(a == b); }
  friend constexpr bool operator>(VersionNumber a, VersionNumber b) { return b < a; }
  friend constexpr bool operator<=(VersionNumber a, VersionNumber b) { return !(b < a); }
  friend constexpr bool operator>=(VersionNumber a, VersionNumber b) { return !(a < b); }
};

/// {8, 6} for an RTX 3080.
using ComputeCapability = VersionNumber<struct ComputeCapabilityTag>;
/// The version of a toolkit, or the newest one that a driver supports: {12, 4}.
using CudaVersion = VersionNumber<struct CudaVersionTag>;
/// The version of the PTX ISA: {8, 4}.
using PtxVersion = VersionNumber<struct PtxVersionTag>;

/// Returns "8.6".
template <class Tag>
std::string format_version(VersionNumber<Tag> version) {
  return str_cat({version.major_version, ".", version.minor_version});
}

/// Converts from and to the number in nvcc's target names and in fatbin headers: 86 for sm_86.
constexpr ComputeCapability from_arch_number(int number) { return {number / 10, number % 10}; }
constexpr int to_arch_number(ComputeCapability capability) {
  return capability.major_version * 10 + capability.minor_version;
}

}  // namespace cuda_arch
