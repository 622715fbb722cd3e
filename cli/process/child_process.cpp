#include "cli/process/child_process.h"
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <format>
#include "cli/util/console.h"
#include "probe/base/error.h"

namespace cuda_arch {
namespace {

[[noreturn]] void throw_start_error() {
  throw_error(ExitCode::BadInput, std::format("Cannot start a process: {}.", std::strerror(errno)));
}

// The kernel kills the child when this process exits.
pid_t fork_child() {
  const pid_t child = fork();
  if (child < 0) throw_start_error();
  if (child == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
  return child;
}

/// An idle member of the process group. A signal that was sent to the whole group has already reached the command, and
/// must not be forwarded. The signal does not indicate that case, but the idle process receives it only in that case.
/// The signals must be blocked before the constructor runs.
class ProcessGroupMonitor {
 public:
  ProcessGroupMonitor() {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) throw_start_error();
    process_ = fork_child();
    if (process_ == 0) answer_queries(sockets[1]);
    close(sockets[1]);
    socket_ = sockets[0];
  }
  ProcessGroupMonitor(const ProcessGroupMonitor&) = delete;
  ProcessGroupMonitor& operator=(const ProcessGroupMonitor&) = delete;
  ~ProcessGroupMonitor() {
    close(socket_);
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }

  bool has_received_signal(int signal) const {
    bool received = false;
    return send(socket_, &signal, sizeof signal, MSG_NOSIGNAL) > 0 && read(socket_, &received, sizeof received) > 0 &&
           received;
  }

 private:
  [[noreturn]] static void answer_queries(int socket) {
    // `pkill cuda-arch` must not look like a signal to the group.
    prctl(PR_SET_NAME, "group-monitor");
    const timespec timeout{0, 20'000'000};
    for (int signal = 0; read(socket, &signal, sizeof signal) > 0;) {
      sigset_t requested;
      sigemptyset(&requested);
      sigaddset(&requested, signal);
      const bool received = sigtimedwait(&requested, nullptr, &timeout) == signal;
      if (write(socket, &received, sizeof received) < 0) break;
    }
    _exit(0);
  }

  pid_t process_ = 0;
  int socket_ = -1;
};

int wait_for_child(pid_t child, const sigset_t& forwarded_signals, const std::function<void(pid_t)>& monitor) {
  const timespec monitor_interval{0, 40'000'000};
  const ProcessGroupMonitor group_monitor;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = sigtimedwait(&forwarded_signals, &info, monitor ? &monitor_interval : nullptr);
    if (signal < 0 && monitor) monitor(child);
    if (signal > 0 && signal != SIGCHLD && !group_monitor.has_received_signal(signal) && info.si_pid != child)
      kill(child, signal);
  }
  return status;
}

}  // namespace

void exec_child(const ChildProcess& child) {
  if (child.stdout_descriptor >= 0) dup2(child.stdout_descriptor, STDOUT_FILENO);
  if (child.stderr_descriptor >= 0) dup2(child.stderr_descriptor, STDERR_FILENO);
  std::vector<char*> arguments;
  arguments.reserve(child.arguments.size() + 1);
  for (const std::string& argument : child.arguments) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  execvp(child.executable.c_str(), arguments.data());
  const int error = errno;
  print_note(std::format("Cannot run {}: {}.", sanitize_for_terminal(child.executable), std::strerror(error)));
  _exit(error == ENOENT ? 127 : 126);
}

int run_child(const ChildProcess& child, const std::function<void(pid_t)>& monitor) {
  sigset_t forwarded_signals;
  sigset_t previous_mask;
  sigemptyset(&forwarded_signals);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGCHLD})
    sigaddset(&forwarded_signals, signal);
  const auto previous_sigchld_handler = std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &forwarded_signals, &previous_mask);
  const pid_t process = fork_child();
  if (process == 0) {
    std::signal(SIGCHLD, previous_sigchld_handler);
    sigprocmask(SIG_SETMASK, &previous_mask, nullptr);
    exec_child(child);
  }
  const int status = wait_for_child(process, forwarded_signals, monitor);
  // The signal that terminated the command may still be pending, and would terminate this process before its report.
  for (const timespec zero_timeout{}; sigtimedwait(&forwarded_signals, nullptr, &zero_timeout) > 0;) {
  }
  sigprocmask(SIG_SETMASK, &previous_mask, nullptr);
  return status;
}

int propagate_wait_status(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(WTERMSIG(wait_status), SIG_DFL);
  std::raise(WTERMSIG(wait_status));
  return 128 + WTERMSIG(wait_status);
}

}  // namespace cuda_arch
