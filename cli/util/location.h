// The location of a file on disk or inside nested archives.
#pragma once

#include <vector>

#include "probe/base/text.h"

namespace cuda_arch {

struct Location {
  std::string file;                    ///< The path on disk.
  std::vector<std::string> members{};  ///< The member path in each archive, outermost first.

  bool is_in_archive() const { return !members.empty(); }
  /// The innermost path: "lib/x.so" in a wheel, or `file` for a file on disk.
  const std::string& path() const { return members.empty() ? file : members.back(); }
  std::string& path() { return members.empty() ? file : members.back(); }
  /// The last component of `path()`.
  std::string_view name() const;

  /// Returns the location of `member` in the archive at this location.
  Location get_member(const std::string& member) const;
  /// Returns the location of the enclosing archive. Requires `is_in_archive()`.
  Location get_archive() const;
  /// Returns the parent directory. A directory's path ends in a slash, and the path of an archive's root is empty. The
  /// parent of that root is the directory that contains the archive. The parent of "/" has an empty `file`.
  Location get_parent() const;
  /// Returns the lexically normal form, which is absolute for a file on disk.
  Location normalize() const;

  auto operator<=>(const Location&) const = default;
};

/// Returns the enclosing archive, or an empty location for every file on disk.
inline Location get_root_location(const Location& location) {
  return location.is_in_archive() ? location.get_archive() : Location();
}
inline bool is_in_wheel(const Location& location) { return get_root_location(location).name().ends_with(".whl"); }

/// Returns "image.tar!usr/lib/x.so", for reports and JSON. No code parses this format.
std::string format_location(const Location& location);

}  // namespace cuda_arch
