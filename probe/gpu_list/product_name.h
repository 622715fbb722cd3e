// Normalizes a product name to the parts that identify the chip.
#pragma once

#include "probe/base/text.h"

namespace cuda_arch {

struct ProductKey {
  std::string model;           ///< "1080ti"
  unsigned product_lines = 0;  ///< A bit for each product line in the name, such as GTX or Quadro.
};
constexpr unsigned kQuadroBit = 1;

ProductKey parse_product_key(std::string_view name);
/// Returns the letters and digits of `name` in lower case, without the prefix "nvidia".
std::string normalize_product_name(std::string_view name);

}  // namespace cuda_arch
