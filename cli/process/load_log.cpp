#include "cli/process/load_log.h"
#include <unistd.h>
#include <format>
#include <fstream>
#include <set>
#include "cli/process/child_process.h"
#include "cli/process/hook_environment.h"
#include "cli/util/console.h"
#include "cli/util/hook_protocol.h"
#include "probe/base/system.h"

namespace cuda_arch {
namespace {

std::vector<std::string> read_load_log(const std::string& log_path, bool command_failed) {
  std::set<std::string> seen;
  std::vector<std::string> loaded;
  std::ifstream records(log_path, std::ios::binary);
  for (std::string path; std::getline(records, path, '\0');) {
    if (!seen.insert(path).second) continue;
    if (access(path.c_str(), R_OK) == 0) {
      loaded.push_back(path);
    } else if (command_failed) {
      print_note(std::format("cuda-arch: {} was loaded, but can no longer be read and was not checked.",
                             sanitize_for_terminal(path)));
    }
  }
  return loaded;
}

}  // namespace

LoggedRun run_with_load_log(const std::vector<std::string>& command) {
  const TemporaryDirectory directory;
  const std::string log_path = directory.path() + "/loaded";
  std::ofstream(log_path).close();
  set_environment(kLoadLogVariable, log_path.c_str());
  add_hook();
  const int status = run_child({command[0], command});
  set_environment(kLoadLogVariable, nullptr);
  remove_hook();
  return {status, read_load_log(log_path, status != 0)};
}

}  // namespace cuda_arch
