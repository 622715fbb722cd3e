#pragma once

#include "verify/formats/binary.h"

namespace cuda_arch {

/// A `Decompressor` for LZ4 and zstd.
bool decompress_image(Codec codec, std::string_view compressed, std::string& out);

}  // namespace cuda_arch
