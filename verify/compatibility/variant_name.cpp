#include "verify/compatibility/variant_name.h"
#include <algorithm>
#include "probe/base/file.h"

namespace cuda_arch {
namespace {

// Returns the length of a tag such as sm_90a, sm80 or cuda124 at the start of `text`, or 0.
size_t get_tag_length(std::string_view text) {
  for (const char* prefix : {"compute", "cuda", "arch", "sm", "cu", "cc"}) {
    std::string_view rest = text;
    if (!remove_prefix(rest, prefix)) continue;
    if (!remove_prefix(rest, "_")) remove_prefix(rest, "-");
    size_t size = std::min(rest.find_first_not_of("0123456789"), rest.size());
    if (size < 2) continue;
    if (size < rest.size() && (rest[size] == 'a' || rest[size] == 'f')) ++size;
    return text.size() - rest.size() + size;
  }
  return 0;
}

}  // namespace

std::string remove_variant_tags(std::string_view path) {
  const std::string lowered = to_lower(path);
  const size_t name = lowered.size() - get_base_name(lowered).size();
  // A tag in a higher directory names an environment, not a variant.
  const size_t start = name >= 2 ? lowered.rfind('/', name - 2) + 1 : name;
  std::string rest = lowered.substr(0, start);
  for (size_t at = start; at < lowered.size();) {
    const size_t size =
        at == start || !is_letter(lowered[at - 1]) ? get_tag_length(std::string_view(lowered).substr(at)) : 0;
    if (size == 0) rest += lowered[at];
    at += std::max<size_t>(size, 1);
  }
  return rest.size() < lowered.size() ? rest : std::string();
}

bool has_cuda_version_tag(std::string_view path, CudaVersion cuda) {
  const std::string tag = str_cat({"cuda", cuda.major_version, cuda.minor_version});
  return contains(get_base_name(path), tag + ".") || contains(get_base_name(path), tag + "_");
}

}  // namespace cuda_arch
