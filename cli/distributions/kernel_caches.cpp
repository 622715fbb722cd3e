#include "cli/distributions/kernel_caches.h"

#include <algorithm>

#include "cli/util/file_names.h"
#include "probe/base/file.h"

namespace cuda_arch {
namespace {

constexpr std::string_view kDefaultCacheDirectories[] = {".triton/cache", ".cupy/kernel_cache", ".cache/flashinfer",
                                                         ".cache/warp"};

// Inductor stores a file with the key cABxyz as AB/cABxyz.EXTENSION, in any cache directory.
bool has_inductor_layout(const Location& location) {
  constexpr size_t kKeyLength = 52;
  std::string_view name = location.name();
  const std::string_view key = consume_token(name, ".");
  return key.size() == kKeyLength && key.starts_with('c') &&
         get_base_name(get_parent_directory(location.path())) == key.substr(1, 2);
}

}  // namespace

KernelCaches::KernelCaches(const MetadataFiles& metadata_files) {
  for (const MetadataFile& metadata : metadata_files) {
    if (get_metadata_kind(metadata.location) != MetadataKind::TritonCacheGroup) continue;
    for (const std::string& name : metadata.files) {
      Location file = metadata.location.normalize().get_parent();
      file.path() += name;
      triton_files_.insert(file);
    }
  }
}

bool KernelCaches::contains_entry(const Location& location) const {
  const Location file = location.normalize();
  const auto is_parent = [&file](std::string_view directory) { return is_below_directory(file.path(), directory); };
  return triton_files_.contains(file) || has_inductor_layout(file) ||
         std::ranges::any_of(kDefaultCacheDirectories, is_parent);
}

}  // namespace cuda_arch
