// Finds the nvcc processes of a build that run without the loader hook, as they do under `env -i`.
#pragma once

#include <sys/types.h>

#include <map>

#include "cli/build/session.h"
#include "cli/util/program_kind.h"

namespace cuda_arch {

/// Samples the process tree through /proc. nvcc needs several sampling intervals to compile even an empty source.
class ProcessMonitor {
 public:
  explicit ProcessMonitor(const Session& session) : session_(session) {}
  /// Records in the session each nvcc process without the hook among `root` and its descendants.
  void sample_processes(pid_t root);

 private:
  ProgramKind get_program_kind(const std::string& process_directory);

  const Session& session_;
  std::map<std::string, ProgramKind> kinds_;  ///< By file identity.
  std::map<pid_t, int> sample_counts_;        ///< The number of consecutive samples that found each process.
};

}  // namespace cuda_arch
