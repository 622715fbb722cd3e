// The libraries that a target links, which determine the origin of each fatbin in its output.
#pragma once

#include <map>

#include "verify/formats/binary.h"
#include "verify/link/configured_tree.h"

namespace cuda_arch {

struct Library {
  std::string path;  ///< For a library that is linked by name, empty until the archives are read.
  std::string name;  ///< "m" for -lm. Empty for a library that is linked by path.
  /// The plan key of the restricted target that links the library. Empty if an unrestricted target links it too.
  std::string_view restricted;
  bool ignored = false;
  bool prebuilt = true;
};

class LinkInputs {
 public:
  explicit LinkInputs(const BuiltTarget& built);

  /// Returns the static or object library that `fatbin` came from, or null if it came from the target's objects. The
  /// first call reads the libraries.
  const Library* find_origin(const Binary& binary, const Fatbin& fatbin);
  /// Returns the project's declaration of the shared library at `path`, or null if the project does not name it.
  const Library* find_shared_library(const std::string& path) const;
  /// Returns the shared libraries that `path` needs. First-party and ignored libraries are omitted, and their
  /// dependencies are not followed.
  NeededLibraries find_prebuilt_dependencies(const std::string& path) const;
  /// Returns the plan that the code of `library` must support. Null selects the target's plan.
  Plan get_plan(const Library* library) const;

 private:
  // `attributes` supplies `restricted`, `ignored` and `prebuilt` for the libraries that are added.
  void add_target(const Target& target, const Library& attributes);
  void add_link_items(std::string_view links, const Library& attributes);
  void add_link_argument(std::string_view argument, const Library& attributes);
  void add_indirect_arguments(const std::vector<std::string>& arguments, const Library& attributes);
  void add_named_library(std::string_view name, const Library& attributes);
  void add_library_file(const std::string& path, const Library& attributes);
  void add_directory(const std::string& directory);
  void record_origins(const std::string& path, const Library* library);
  void resolve_archive_path(Library& library) const;
  void read_archives();

  const BuiltTarget& built_;
  std::vector<Library> libraries_;  ///< If a library is declared twice, the first declaration applies.
  Paths directories_;
  std::map<std::string, const Library*> origins_;  ///< The key is a fatbin's fingerprint.
  bool has_read_archives_ = false;
};

/// Returns the first bytes of `fatbin`, which are the same in a library and in each file that links the library.
std::string get_fatbin_fingerprint(const Binary& binary, const Fatbin& fatbin);

}  // namespace cuda_arch
