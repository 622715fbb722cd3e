#pragma once

#include "verify/formats/payload.h"

namespace cuda_arch {

/// nvcc records a target's suffix in the entry header, but other fatbin writers may omit it: TensorFlow records
/// `.target sm_90a` as 90. Reads one PTX text for each group of similar entries, and sets the suffix of the whole
/// group.
void correct_ptx_suffixes(Binary& binary, Decompressor decompress);

}  // namespace cuda_arch
