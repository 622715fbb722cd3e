// Runs a command, and logs the files that its processes load.
#pragma once

#include <string>
#include <vector>

namespace cuda_arch {

struct LoggedRun {
  int wait_status;
  std::vector<std::string> loaded;  ///< The paths that are still readable, in the order of their first load.
};

LoggedRun run_with_load_log(const std::vector<std::string>& command);

}  // namespace cuda_arch
