// The names that identify a fatbin in a report.
#pragma once

#include "verify/formats/payload.h"

namespace cuda_arch {

/// Returns the source file that nvcc recorded in `fatbin`, as it does with -lineinfo or -G, or "" if there is none.
std::string get_recorded_source(const Binary& binary, const Fatbin& fatbin);
/// Returns the demangled names of the first few kernels, or an empty list if no payload can be parsed.
std::vector<std::string> get_kernel_names(const Binary& binary, const Fatbin& fatbin, Decompressor decompress);
/// Returns "kernels.cu (kernels scale, sum)": the source file, archive member and kernels, as far as they are known.
std::string describe_fatbin(const Binary& binary, const Fatbin& fatbin, Decompressor decompress);

}  // namespace cuda_arch
