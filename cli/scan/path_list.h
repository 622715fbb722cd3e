#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace cuda_arch {

/// An append-only list of paths that is compact enough for the millions of files of a container image. Each path is
/// stored as the difference from the previous one (front coding). In a tar archive, that is usually the file name.
class PathList {
 public:
  /// `path` must not contain a NUL byte.
  void add_path(std::string_view path);
  /// Calls `visit` with each path, in the order of insertion.
  void visit_paths(const std::function<void(std::string_view)>& visit) const;

 private:
  std::string encoded_;  ///< For each path: the length of the shared prefix (one byte), the remaining bytes, and NUL.
  std::string last_prefix_;
};

}  // namespace cuda_arch
