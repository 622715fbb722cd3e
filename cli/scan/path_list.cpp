#include "cli/scan/path_list.h"

#include <algorithm>
#include <climits>

namespace cuda_arch {

void PathList::add_path(std::string_view path) {
  const auto shared_size = static_cast<size_t>(std::ranges::mismatch(path, last_prefix_).in1 - path.begin());
  encoded_.append(1, static_cast<char>(shared_size)).append(path.substr(shared_size)).push_back('\0');
  last_prefix_ = path.substr(0, UCHAR_MAX);
}

void PathList::visit_paths(const std::function<void(std::string_view)>& visit) const {
  std::string path;
  for (size_t offset = 0; offset < encoded_.size();) {
    const std::string_view suffix(encoded_.c_str() + offset + 1);
    path.resize(static_cast<unsigned char>(encoded_[offset]));
    visit(path.append(suffix));
    offset += suffix.size() + 2;
  }
}

}  // namespace cuda_arch
