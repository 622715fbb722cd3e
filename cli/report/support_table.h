// Formats the GPUs that distributions support as text, Markdown and JSON.
#pragma once

#include "cli/scan/distribution_support.h"

namespace cuda_arch {

std::string format_support_text(const std::vector<DistributionSupport>& distributions,
                                const std::vector<std::string>& losses);
std::string format_support_markdown(const std::vector<DistributionSupport>& distributions,
                                    const std::vector<std::string>& losses);
std::string format_support_json(const std::vector<DistributionSupport>& distributions,
                                const std::vector<std::string>& losses);

}  // namespace cuda_arch
