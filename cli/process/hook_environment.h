// Injects the loader hook into child processes through LD_AUDIT.
#pragma once

#include <string>
#include <string_view>

namespace cuda_arch {

/// Returns the path of the library `name` that is installed with cuda-arch. Throws `Error` if the library is missing.
std::string find_installed_library(const char* name);

/// Prepends the hook to LD_AUDIT.
void add_hook();
/// Whether `audit_libraries`, a value of LD_AUDIT, includes the hook.
bool includes_hook(std::string_view audit_libraries);
/// Unsets CUDA_ARCH_SESSION, and removes the hook from LD_AUDIT unless `cuda-arch run` still needs it.
void remove_hook();

/// A private directory in TMPDIR. The destructor removes it recursively.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace cuda_arch
