// A library for the dynamic loader's audit interface (LD_AUDIT), loaded into every process under `cuda-arch run` and
// `cuda-arch build`. Under `run`, it logs each loaded object. Under `build`, it replaces nvcc, a compiler cache or a
// linker with the shim before any code of that executable runs, and preloads stat_log.cpp into a build tool. It uses
// only the C library.

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "cli/util/hook_protocol.h"
#include "cli/util/program_kind.h"

namespace cuda_arch {
namespace {

char** arguments = nullptr;
char executable_path[PATH_MAX];
bool is_starting = true;
size_t required_tls_size = 0;

const char* get_file_name(const char* path) {
  const char* slash = std::strrchr(path, '/');
  return slash != nullptr ? slash + 1 : path;
}

bool is_equal(const char* text, const char* expected) { return std::strcmp(text, expected) == 0; }

bool is_one_of(const char* name, std::initializer_list<const char*> names) {
  for (const char* candidate : names) {
    if (is_equal(name, candidate)) return true;
  }
  return false;
}

// ld, ld.gold, x86_64-conda-linux-gnu-ld, rust-lld and so on. A linker is not identified by its contents: compilers
// such as zig embed lld, and the output of a linker that is missed here is still found in the working directory.
bool is_linker(const char* name) {
  if (const char* dash = std::strrchr(name, '-')) name = dash + 1;
  return is_one_of(name, {"ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold", "lld", "mold"});
}

// Each executable is scanned once for a build. The result is kept in the session directory, as a symbolic link's
// target.
ProgramKind get_program_kind(const char* session) {
  struct stat status{};
  if (stat(executable_path, &status) != 0) return ProgramKind::Other;
  char cache_path[PATH_MAX];
  std::snprintf(cache_path, sizeof cache_path, "%s/program-%lx-%lx-%lx-%lx", session, status.st_dev, status.st_ino,
                status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  char kind[2] = {};
  if (readlink(cache_path, kind, 1) != 1) {
    kind[0] = static_cast<char>(identify_program(executable_path));
    [[maybe_unused]] const int result = symlink(kind, cache_path);
  }
  return static_cast<ProgramKind>(kind[0]);
}

// clang starts one such process for each GPU architecture of a CUDA source.
bool is_clang_device_compile(int argument_count) {
  if (argument_count < 2 || !is_equal(arguments[1], "-cc1")) return false;
  for (int i = 2; i + 1 < argument_count; ++i) {
    if (is_equal(arguments[i], "-triple")) return is_equal(arguments[i + 1], "nvptx64-nvidia-cuda");
  }
  return false;
}

// Returns null for an executable that needs no shim.
const char* select_shim_option(ProgramKind kind, const char* name, int argument_count) {
  if (kind == ProgramKind::Nvcc) return kNvccShimOption;
  if (kind == ProgramKind::CompilerCache || is_one_of(name, {"ccache", "sccache"}))
    return std::getenv(kCacheStateVariable) == nullptr ? kCacheShimOption : nullptr;
  if (is_clang_device_compile(argument_count)) return kClangShimOption;
  return is_linker(name) ? kLinkerShimOption : nullptr;
}

// Returns only if the session directory no longer exists, as in a server process that outlives the build.
void exec_shim(const char* session, const char* shim_option, int argument_count) {
  char shim_path[PATH_MAX];
  std::snprintf(shim_path, sizeof shim_path, "%s%s", session, kShimLink);
  auto** shim_arguments = static_cast<const char**>(std::calloc(argument_count + 4, sizeof(char*)));
  if (shim_arguments == nullptr) return;
  shim_arguments[0] = "cuda-arch";
  shim_arguments[1] = shim_option;
  shim_arguments[2] = executable_path;
  for (int i = 0; i < argument_count; ++i) shim_arguments[3 + i] = arguments[i];
  execv(shim_path, const_cast<char**>(shim_arguments));
  std::free(static_cast<void*>(shim_arguments));
}

// An audit library cannot intercept the calls of a program built with -fno-plt, as conda-forge's are. A preloaded
// library can.
void restart_with_stat_log(const char* session) {
  const char* others = std::getenv("LD_PRELOAD");
  if (others != nullptr && std::strstr(others, kDescriptorPathPrefix) == others) return;
  char library[PATH_MAX];
  std::snprintf(library, sizeof library, "%s%s", session, kStatLibraryLink);
  const int file = open(library, O_RDONLY);
  char* libraries = nullptr;
  if (file < 0 || asprintf(&libraries, "%s%d:%s", kDescriptorPathPrefix, file, others != nullptr ? others : "") < 0)
    return;
  if (setenv("LD_PRELOAD", libraries, 1) == 0) execv(executable_path, arguments);
  std::free(libraries);
}

// glibc passes the arguments of main to a constructor.
__attribute__((constructor)) void initialize_hook(int argument_count, char** argv) {
  // With no AT_BASE, the loader itself is the executable, and `argv` would not restart the same command.
  if (argument_count == 0 || getauxval(AT_BASE) == 0 ||
      readlink("/proc/self/exe", executable_path, sizeof executable_path - 1) <= 0)
    return;
  arguments = argv;
  const char* session = std::getenv(kSessionVariable);
  if (session == nullptr) return;
  const char* name = get_file_name(executable_path);
  const ProgramKind kind = get_program_kind(session);
  if (const char* shim_option = select_shim_option(kind, name, argument_count))
    exec_shim(session, shim_option, argument_count);
  if (kind == ProgramKind::BuildTool || is_one_of(name, {"make", "gmake", "ninja"})) restart_with_stat_log(session);
}

// Returns the size of the TLS segment including its alignment, or 0 if the file has none or cannot be read.
size_t read_tls_size(const char* path) {
  ElfW(Ehdr) header{};
  ElfW(Phdr) segments[32]{};
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  const bool is_read = read(file, &header, sizeof header) > 0 &&
                       pread(file, segments, sizeof segments, static_cast<off_t>(header.e_phoff)) > 0;
  close(file);
  for (size_t i = 0; is_read && i < header.e_phnum && i < sizeof segments / sizeof segments[0]; ++i) {
    if (segments[i].p_type == PT_TLS) return segments[i].p_memsz + segments[i].p_align;
  }
  return 0;
}

// With an audit library, glibc allocates static TLS before it loads the executable's dependencies, and the allocation
// is too small for jemalloc or a sanitizer. This function restarts the process with a larger allocation. It reserves
// only the required size, because static TLS is subtracted from each thread's stack.
void reserve_static_tls(const char* library) {
  constexpr size_t kDefaultTlsSize = 512;
  constexpr const char* kTunable = "glibc.rtld.optional_static_tls=";
  required_tls_size += read_tls_size(library);
  const char* tunables = std::getenv("GLIBC_TUNABLES");
  size_t reserved_size = kDefaultTlsSize;
  for (const char* match = tunables; match != nullptr && (match = std::strstr(match, kTunable)) != nullptr;) {
    match += std::strlen(kTunable);
    reserved_size = std::strtoul(match, nullptr, 0);
  }
  if (required_tls_size <= reserved_size) return;
  char* new_tunables = nullptr;
  if (asprintf(&new_tunables, "%s%s%s%zu", tunables != nullptr ? tunables : "", tunables != nullptr ? ":" : "",
               kTunable, required_tls_size + 2 * kDefaultTlsSize) < 0)
    return;
  if (setenv("GLIBC_TUNABLES", new_tunables, 1) == 0) execv(executable_path, arguments);
  std::free(new_tunables);
}

void log_object(const char* name) {
  const char* log = std::getenv(kLoadLogVariable);
  char path[PATH_MAX];
  if (log == nullptr || realpath(name[0] != '\0' ? name : "/proc/self/exe", path) == nullptr) return;
  // The process may close or reuse any descriptor, so each call opens the log. A single write keeps a record atomic.
  const int file = open(log, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0) return;
  [[maybe_unused]] const ssize_t written = write(file, path, std::strlen(path) + 1);
  close(file);
}

}  // namespace
}  // namespace cuda_arch

// The interface versions differ only in functions that this library does not use, and glibc on aarch64 ignores an
// audit library that returns an older version.
extern "C" unsigned la_version(unsigned version) { return version; }

extern "C" void la_activity(uintptr_t* /*cookie*/, unsigned flag) {
  if (flag == LA_ACT_CONSISTENT) cuda_arch::is_starting = false;
}

extern "C" unsigned la_objopen(link_map* map, Lmid_t /*lmid*/, uintptr_t* /*cookie*/) {
  if (cuda_arch::is_starting && cuda_arch::arguments != nullptr) cuda_arch::reserve_static_tls(map->l_name);
  cuda_arch::log_object(map->l_name);
  return 0;
}
