#include "verify/formats/nvidia.h"

namespace cuda_arch {
namespace {

constexpr NvidiaFile kNvidiaFiles[] = {
#include "probe/data/nvidia.inc"
};

// Removes a suffix of `separator` and at least `min_count` of the `characters`. Returns false if there is none.
bool remove_separated_suffix(std::string_view& name, char separator, std::string_view characters, size_t min_count) {
  const size_t index = name.find_last_not_of(characters);
  if (index == std::string_view::npos || name[index] != separator || name.size() - index <= min_count) return false;
  name = name.substr(0, index);
  return true;
}

// Returns "cublasLt" for libcublasLt-a1b2c3d4.so.12 and for cublasLt64_12.dll, or "" if `name` is not a library name.
std::string_view get_library_stem(std::string_view name) {
  const bool is_windows = ends_with(name, ".dll") || ends_with(name, ".lib");
  if (!remove_prefix(name, "lib") && !is_windows) return {};
  std::string_view stem = consume_token(name, ".");
  remove_separated_suffix(stem, '-', "0123456789abcdef", 8);
  while (is_windows && remove_separated_suffix(stem, '_', "0123456789", 1)) {
  }
  if (is_windows) remove_suffix(stem, "64");
  return stem.substr(0, stem.find("_static"));
}

}  // namespace

const NvidiaFile* find_nvidia_file(std::string_view name) {
  const std::string_view stem = get_library_stem(name);
  for (const NvidiaFile& row : kNvidiaFiles) {
    std::string_view pattern = row.name;
    if (remove_suffix(pattern, "*") ? starts_with(stem, pattern) : stem == pattern) return &row;
  }
  return nullptr;
}

bool is_nvidia_tool(std::string_view name) {
  const NvidiaFile* row = find_nvidia_file(name);
  return row != nullptr && row->kind == NvidiaKind::Tool;
}

bool is_torch(std::string_view name) { return is_one_of(get_library_stem(name), "torch_cuda torch_cuda_cu"); }

}  // namespace cuda_arch
