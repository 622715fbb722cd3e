// A library that is preloaded into make and Ninja under `cuda-arch build`. These tools call stat on each file of the
// build graph, so a log of the calls distinguishes an up-to-date output from an unrelated file in the same directory.
// It uses only the C library.

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "cli/util/hook_protocol.h"

namespace cuda_arch {
namespace {

char log_path[PATH_MAX];

// Restores the user's LD_PRELOAD for the build tool's child processes.
__attribute__((constructor)) void initialize_stat_log() {
  const char* session = std::getenv(kSessionVariable);
  const char* libraries = std::getenv("LD_PRELOAD");
  if (session == nullptr || libraries == nullptr) return;
  std::snprintf(log_path, sizeof log_path, "%s%s", session, kStatLog);
  char* colon = nullptr;
  close(static_cast<int>(std::strtol(libraries + std::strlen(kDescriptorPathPrefix), &colon, 10)));
  if (colon[1] == '\0') {
    unsetenv("LD_PRELOAD");
  } else {
    setenv("LD_PRELOAD", colon + 1, 1);
  }
}

// Most stat calls are for headers, which need no record.
bool may_be_binary(const char* path, mode_t mode) {
  const char* dot = std::strrchr(path, '.');
  if (!S_ISREG(mode)) return false;
  if ((mode & S_IXUSR) != 0) return true;
  const char* const extensions[] = {".o", ".a", ".so", ".cubin", ".fatbin", ".ptx"};
  for (const char* extension : extensions) {
    if (dot != nullptr && std::strcmp(dot, extension) == 0) return true;
  }
  return false;
}

// A record is the working directory and the unmodified `path`, each terminated by a null byte.
int stat_and_log(const char* path, struct stat* status) {
  if (fstatat(AT_FDCWD, path, status, 0) != 0) return -1;
  char directory[PATH_MAX];
  if (!may_be_binary(path, status->st_mode) || getcwd(directory, sizeof directory) == nullptr) return 0;
  const int file = open(log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0) return 0;
  const iovec fields[] = {{directory, std::strlen(directory) + 1}, {const_cast<char*>(path), std::strlen(path) + 1}};
  [[maybe_unused]] const ssize_t written = writev(file, fields, 2);
  close(file);
  return 0;
}

}  // namespace

// stat has four symbols. Executables that were built against a glibc before 2.33 call the last two.
int interpose_stat(const char* path, struct stat* status) __asm__("stat");
int interpose_stat64(const char* path, struct stat* status) __asm__("stat64");
int interpose_xstat(int version, const char* path, struct stat* status) __asm__("__xstat");
int interpose_xstat64(int version, const char* path, struct stat* status) __asm__("__xstat64");

int interpose_stat(const char* path, struct stat* status) { return stat_and_log(path, status); }
int interpose_stat64(const char* path, struct stat* status) { return stat_and_log(path, status); }
int interpose_xstat(int /*version*/, const char* path, struct stat* status) { return stat_and_log(path, status); }
int interpose_xstat64(int /*version*/, const char* path, struct stat* status) { return stat_and_log(path, status); }

}  // namespace cuda_arch
