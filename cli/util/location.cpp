#include "cli/util/location.h"

#include <filesystem>

#include "probe/base/file.h"

namespace cuda_arch {

std::string_view Location::name() const { return get_base_name(path()); }

Location Location::get_member(const std::string& member) const {
  Location inner = *this;
  inner.members.push_back(member);
  return inner;
}

Location Location::get_archive() const {
  Location outer = *this;
  outer.members.pop_back();
  return outer;
}

Location Location::get_parent() const {
  if (is_in_archive() && path().empty()) return get_archive().get_parent();
  Location parent = *this;
  std::string& parent_path = parent.path();
  if (parent_path.ends_with("/")) parent_path.pop_back();
  parent_path.resize(parent_path.rfind('/') + 1);
  return parent;
}

Location Location::normalize() const {
  namespace fs = std::filesystem;
  Location normalized = *this;
  std::error_code ignored;
  normalized.path() = is_in_archive() ? fs::path(path()).lexically_normal().relative_path().string()
                                      : fs::absolute(file, ignored).lexically_normal().string();
  return normalized;
}

std::string format_location(const Location& location) {
  std::string text = location.file;
  for (const std::string& member : location.members) text.append("!").append(member);
  return text;
}

}  // namespace cuda_arch
