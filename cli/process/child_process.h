// Runs a command transparently: it inherits the standard streams, receives this process's signals, and determines this
// process's exit status.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

namespace cuda_arch {

struct ChildProcess {
  std::string executable;              ///< A path, or a name to search for in PATH.
  std::vector<std::string> arguments;  ///< Including argv[0].
  int stdout_descriptor = -1;          ///< -1 to inherit the standard output.
  int stderr_descriptor = -1;          ///< -1 to inherit the standard error.
};

/// Returns the wait status. `monitor` is called with the child's process ID every 40 ms while the child runs.
int run_child(const ChildProcess& child, const std::function<void(pid_t)>& monitor = {});
/// Replaces this process with `child`. On failure, exits with 127 if the executable does not exist, and otherwise 126.
[[noreturn]] void exec_child(const ChildProcess& child);
/// Returns the exit code in `wait_status`. If a signal terminated the child, raises that signal in this process.
int propagate_wait_status(int wait_status);

}  // namespace cuda_arch
