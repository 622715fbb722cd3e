#pragma once

#include "probe/base/text.h"

namespace cuda_arch {

/// Prints one entry of the response to the CMake module. The response is a CMake script that only sets the caller's
/// `<prefix>_<key>` variables to quoted strings.
void print_response(std::string_view key, std::string_view value);

}  // namespace cuda_arch
