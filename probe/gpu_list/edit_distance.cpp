#include "probe/gpu_list/edit_distance.h"

namespace cuda_arch {

constexpr size_t kMaxComparedBytes = 48;

size_t get_edit_distance(std::string_view a, std::string_view b) {
  a = a.substr(0, kMaxComparedBytes);
  b = b.substr(0, kMaxComparedBytes);
  size_t row[kMaxComparedBytes + 1];
  for (size_t j = 0; j <= b.size(); ++j) row[j] = j;
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t gap_cost = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
      const size_t substitution_cost = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = gap_cost < substitution_cost ? gap_cost : substitution_cost;
    }
  }
  return row[b.size()];
}

void update_nearest_match(NearestMatch& nearest, std::string_view name, size_t distance) {
  if (distance < nearest.distance || (distance == nearest.distance && name.size() <= nearest.name.size()))
    nearest = {name, distance};
}

}  // namespace cuda_arch
