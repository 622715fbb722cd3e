#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utime.h>

#include <csignal>
#include <cstdlib>
#include <ctime>

#include "probe/base/system.h"

namespace cuda_arch {
namespace {

long long get_monotonic_milliseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

// The child inherits no standard stream, because CMake would block on the stream until a hung child exits.
bool spawn_child(std::initializer_list<const char*> command, int output_fd, pid_t& child) {
  char* arguments[17] = {};
  char** next = arguments;
  for (const char* argument : command) *next++ = const_cast<char*>(argument);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  const int error = posix_spawnp(&child, *command.begin(), &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  return error == 0;
}

}  // namespace

const char* const kPathSeparator = ":";
const char* const kExecutableSuffix = "";

ProcessResult run_program(std::initializer_list<const char*> command, int timeout_seconds) {
  constexpr size_t kMaxOutputBytes = size_t{16} << 20;
  ProcessResult result;
  int pipe_fds[2];
  if (pipe2(pipe_fds, O_CLOEXEC) != 0) return result;
  pid_t child = 0;
  const bool started = spawn_child(command, pipe_fds[1], child);
  close(pipe_fds[1]);
  const long long deadline = get_monotonic_milliseconds() + timeout_seconds * 1000LL;
  bool is_pipe_open = true;
  bool exited = false;
  int status = 0;
  while (started && get_monotonic_milliseconds() < deadline) {
    // A descendant may keep the pipe open, so the loop stops when the child exits, not at end of file.
    exited = exited || waitpid(child, &status, WNOHANG) != 0;
    pollfd readable{pipe_fds[0], POLLIN, 0};
    if (is_pipe_open && poll(&readable, 1, exited ? 0 : 50) > 0) {
      char buffer[16384];
      const ssize_t size = read(pipe_fds[0], buffer, sizeof buffer);
      is_pipe_open = size > 0;
      if (is_pipe_open && result.output.size() < kMaxOutputBytes) result.output.append(buffer, size);
    } else if (exited) {
      break;
    } else if (!is_pipe_open) {
      usleep(200);
    }
  }
  close(pipe_fds[0]);
  if (exited) {
    result.termination = WIFSIGNALED(status) ? ProcessResult::Crashed : ProcessResult::Exited;
    result.code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  } else if (started) {
    // No waitpid follows: a process that is blocked in the kernel driver survives even SIGKILL.
    kill(child, SIGKILL);
    result.termination = ProcessResult::TimedOut;
  }
  return result;
}

void exec_program(char** command) { execvp(command[0], command); }

std::string get_executable_path() { return "/proc/self/exe"; }

void set_environment(const char* name, const char* value) {
  if (value != nullptr) {
    setenv(name, value, 1);
  } else {
    unsetenv(name);
  }
}

std::FILE* open_file(const char* path, const char* mode) { return std::fopen(path, mode); }

size_t read_at(std::FILE* file, unsigned long long offset, void* out, size_t size) {
  const ssize_t byte_count = pread(fileno(file), out, size, static_cast<off_t>(offset));
  return byte_count > 0 ? byte_count : 0;
}

long long get_file_size(const char* path) {
  struct stat status{};
  return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

bool is_executable(const char* path) { return access(path, X_OK) == 0; }

std::string get_file_identity(const char* path) {
  using Number = unsigned long long;
  struct stat status{};
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return str_cat({Number{status.st_dev}, " ", Number{status.st_ino}, " ", static_cast<Number>(status.st_size), " ",
                  static_cast<Number>(status.st_ctim.tv_sec), " ", static_cast<Number>(status.st_ctim.tv_nsec)});
}

void backdate_file(const char* path) {
  const utimbuf times{kBackdatedTimestamp, kBackdatedTimestamp};
  utime(path, &times);
}

void* load_driver_library(std::string& path_or_error) {
  // The loader's search path comes first, as for a CUDA application. The WSL2 and Jetson directories follow.
  for (const char* name :
       {"libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1", "/usr/lib/aarch64-linux-gnu/nvidia/libcuda.so.1",
        "/usr/lib/aarch64-linux-gnu/tegra/libcuda.so.1"}) {
    void* library = dlopen(name, RTLD_LAZY);
    if (library != nullptr) {
      Dl_info info{};
      path_or_error = dladdr(dlsym(library, "cuInit"), &info) != 0 ? info.dli_fname : name;
      return library;
    }
    if (path_or_error.empty()) path_or_error = dlerror();
  }
  return nullptr;
}

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

}  // namespace cuda_arch
