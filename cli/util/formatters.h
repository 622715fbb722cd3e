// std::format support for ComputeCapability, CudaVersion and PtxVersion: "8.6".
#pragma once

#include <format>

#include "probe/cuda/version_number.h"

template <class Tag>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): the standard permits this specialization.
struct std::formatter<cuda_arch::VersionNumber<Tag>> : std::formatter<std::string> {
  auto format(cuda_arch::VersionNumber<Tag> version, std::format_context& context) const {
    return std::formatter<std::string>::format(cuda_arch::format_version(version), context);
  }
};
