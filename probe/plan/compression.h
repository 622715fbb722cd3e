// The compiler flags for AUTO_ARCH_COMPRESS.
#pragma once

#include "probe/plan/plan.h"

namespace cuda_arch {

/// Returns an empty string if compression is off or the toolkit is unknown. Throws if the toolkit lacks the requested
/// mode, or if the driver of a planned GPU cannot decompress it.
std::string format_compression_flags(const Plan& plan, std::string_view separator);

}  // namespace cuda_arch
