#pragma once

#include "probe/cuda/version_number.h"

namespace cuda_arch {

/// Returns `path` in lowercase without the tags, such as sm_90a or cuda124, of its file name and its parent directory:
/// "lib//ops_.so" for "lib/sm90/ops_cu12.so". Returns an empty string if it has no tag.
std::string remove_variant_tags(std::string_view path);
/// Whether the file name has the tag of `cuda`, as libops_cuda124.so has.
bool has_cuda_version_tag(std::string_view path, CudaVersion cuda);

}  // namespace cuda_arch
