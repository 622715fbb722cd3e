// Maps a cloud instance type to its GPU.
#pragma once

#include "probe/gpu_list/catalog.h"

namespace cuda_arch {

/// Both arguments must be in lower case: "aws" and "g5.xlarge".
CatalogMatch find_cloud_instance(std::string_view provider, std::string_view instance_type);
/// Returns "aws:g4dn" for "aws:g4dm.xlarge", or an empty string if no known family is within the maximum edit distance.
std::string_view find_nearest_cloud_instance(std::string_view name);

}  // namespace cuda_arch
