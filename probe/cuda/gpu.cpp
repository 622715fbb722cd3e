#include "probe/cuda/gpu.h"

namespace cuda_arch {
namespace {

int get_origin_rank(GpuOrigin origin) {
  switch (origin) {
    case GpuOrigin::Detected:
      return 0;
    case GpuOrigin::Named:
      return 1;
    case GpuOrigin::Group:
      return 2;
    case GpuOrigin::All:
      return 3;
    case GpuOrigin::Portable:
      return 4;
    case GpuOrigin::Major:
      return 5;
    case GpuOrigin::Listed:
      break;
  }
  return 6;
}

// Returns a negative number if `a` sorts before `b`, and 0 if the two GPUs are merged. Ignores the drivers.
int compare_gpus(const Gpu& a, const Gpu& b) {
  if (a.cc != b.cc) return a.cc < b.cc ? -1 : 1;
  if (a.origin != b.origin) return get_origin_rank(a.origin) - get_origin_rank(b.origin);
  if (a.requested.suffix != b.requested.suffix) return a.requested.suffix - b.requested.suffix;
  if (a.optional != b.optional) return a.optional ? 1 : -1;
  if (a.requested.cubin != b.requested.cubin) return a.requested.cubin ? 1 : -1;
  if (a.requested.ptx != b.requested.ptx) return a.requested.ptx ? 1 : -1;
  const int name_order = a.name.compare(b.name);
  return name_order != 0 ? name_order : a.runner.compare(b.runner);
}

// A driver with no CUDA version counts as the newest.
bool is_older_driver(const Driver& a, const Driver& b) {
  if (a.cuda && b.cuda && *a.cuda != *b.cuda) return *a.cuda < *b.cuda;
  if (a.cuda.has_value() != b.cuda.has_value()) return a.cuda.has_value();
  return a.text.compare(b.text) < 0;
}

// Merge-sorts the `count` pointers at `gpus`, and keeps only the one with the oldest driver among equal GPUs. Returns
// the number of pointers that remain. `scratch` has at least `count` elements. Every user compiles this file at
// configure time, where <algorithm> and std::stable_sort would cost more than this function.
size_t sort_distinct_gpus(const Gpu** gpus, size_t count, const Gpu** scratch) {
  if (count < 2) return count;
  const size_t middle = count / 2;
  const size_t left_end = sort_distinct_gpus(gpus, middle, scratch);
  const size_t right_end = middle + sort_distinct_gpus(gpus + middle, count - middle, scratch);
  size_t merged_count = 0;
  for (size_t left = 0, right = middle; left < left_end || right < right_end;) {
    const int order = left == left_end ? 1 : right == right_end ? -1 : compare_gpus(*gpus[left], *gpus[right]);
    const bool selects_right = order > 0 || (order == 0 && is_older_driver(gpus[right]->driver, gpus[left]->driver));
    scratch[merged_count++] = gpus[selects_right ? right : left];
    if (order <= 0) ++left;
    if (order >= 0) ++right;
  }
  for (size_t i = 0; i < merged_count; ++i) gpus[i] = scratch[i];
  return merged_count;
}

}  // namespace

bool is_physical_gpu(const Gpu& gpu) { return gpu.origin == GpuOrigin::Detected || gpu.origin == GpuOrigin::Named; }

bool is_required_gpu(const Gpu& gpu) {
  return is_physical_gpu(gpu) || gpu.origin == GpuOrigin::Group || gpu.origin == GpuOrigin::Listed;
}

const Gpu& find_most_required_gpu(const Gpus& gpus) {
  for (const Gpu& gpu : gpus) {
    if (is_required_gpu(gpu)) return gpu;
  }
  return gpus[0];
}

std::string describe_gpu(const Gpu& gpu) {
  if (!is_physical_gpu(gpu) || gpu.name.empty()) return str_cat({"compute capability ", format_version(gpu.cc)});
  return str_cat({gpu.name, " (compute capability ", format_version(gpu.cc), ")"});
}

std::string format_gpus(const Gpus& gpus) {
  std::string list;
  const Gpu* previous = nullptr;
  for (const Gpu& gpu : gpus) {
    if (is_physical_gpu(gpu)) {
      append_list_item(list, ", ", describe_gpu(gpu));
    } else if (previous == nullptr || gpu.cc != previous->cc) {
      append_list_item(list, ", ", format_version(gpu.cc));
    }
    previous = &gpu;
  }
  return sanitize_for_terminal(list);
}

Gpus merge_gpus(const Gpus& gpus) {
  const size_t count = gpus.size();
  std::vector<const Gpu*> buffer(2 * count);  // The second half is the scratch space.
  const Gpu** sorted = buffer.data();
  for (size_t i = 0; i < count; ++i) sorted[i] = &gpus[i];
  const size_t distinct_count = sort_distinct_gpus(sorted, count, sorted + count);
  Gpus distinct;
  for (size_t i = 0; i < distinct_count; ++i) distinct.push_back(*sorted[i]);
  return distinct;
}

}  // namespace cuda_arch
