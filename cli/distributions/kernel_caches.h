// The kernel caches of Triton, Inductor, CuPy, FlashInfer and Warp. Their keys include the GPU architecture, so an
// entry for another GPU is never loaded. Torch's extension cache has no such key, so it is excluded.
#pragma once

#include <set>

#include "cli/distributions/metadata.h"

namespace cuda_arch {

class KernelCaches {
 public:
  explicit KernelCaches(const MetadataFiles& metadata_files);
  /// Whether the file at `location` is listed by a Triton cache entry, or is inside a cache's default directory.
  bool contains_entry(const Location& location) const;

 private:
  std::set<Location> triton_files_;
};

}  // namespace cuda_arch
