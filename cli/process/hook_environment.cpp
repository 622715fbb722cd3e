#include "cli/process/hook_environment.h"
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <format>
#include "cli/util/hook_protocol.h"
#include "probe/base/error.h"
#include "probe/base/file.h"
#include "probe/base/system.h"

namespace cuda_arch {
namespace {

namespace fs = std::filesystem;

constexpr const char* kHookFileName = "cuda-arch-hook.so";

// Returns LD_AUDIT without the hook.
std::string get_other_audit_libraries() {
  const std::string libraries = get_environment("LD_AUDIT");
  std::string others;
  for (std::string_view rest = libraries; !rest.empty();) {
    const std::string_view library = consume_token(rest, ":");
    if (get_base_name(library) != kHookFileName) append_list_item(others, ":", library);
  }
  return others;
}

}  // namespace

std::string find_installed_library(const char* name) {
  std::string path =
      (fs::canonical(get_executable_path()).parent_path() / CUDA_ARCH_AUTO_LIBEXEC / name).lexically_normal();
  if (!fs::exists(path))
    throw_error(ExitCode::BadInput, std::format("{} is missing.\n  Install cuda-arch again.", path));
  return path;
}

void add_hook() {
  std::string libraries = find_installed_library(kHookFileName);
  if (const std::string others = get_other_audit_libraries(); !others.empty()) libraries += ":" + others;
  set_environment("LD_AUDIT", libraries.c_str());
}

bool includes_hook(std::string_view audit_libraries) {
  while (!audit_libraries.empty()) {
    if (get_base_name(consume_token(audit_libraries, ":")) == kHookFileName) return true;
  }
  return false;
}

void remove_hook() {
  set_environment(kSessionVariable, nullptr);
  const std::string others = get_other_audit_libraries();
  if (get_environment(kLoadLogVariable).empty()) set_environment("LD_AUDIT", others.empty() ? nullptr : others.c_str());
}

TemporaryDirectory::TemporaryDirectory() {
  const std::string parent = get_environment("TMPDIR");
  path_ = fs::absolute(fs::path(parent.empty() ? "/tmp" : parent) / "cuda-arch-XXXXXX");
  if (mkdtemp(path_.data()) != nullptr) return;
  throw_error(ExitCode::BadInput,
              std::format("Cannot create {}: {}.\n  Set TMPDIR to a writable directory.", path_, std::strerror(errno)));
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace cuda_arch
