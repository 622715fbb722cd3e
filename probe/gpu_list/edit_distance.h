// Approximate string matching for "Did you mean" suggestions.
#pragma once

#include "probe/base/text.h"

namespace cuda_arch {

/// Returns the Levenshtein distance between the first 48 bytes of `a` and of `b`.
size_t get_edit_distance(std::string_view a, std::string_view b);

/// Returns the largest edit distance at which a name is suggested for `text`.
inline size_t get_max_edit_distance(std::string_view text) { return text.size() < 7 ? 1 : 2; }

struct NearestMatch {
  std::string_view name;
  size_t distance = std::string_view::npos;
};

/// Stores `name` in `nearest` if `distance` is smaller, or if `distance` is equal and `name` is not longer.
void update_nearest_match(NearestMatch& nearest, std::string_view name, size_t distance);

}  // namespace cuda_arch
