#include "cli/build/process_monitor.h"

#include <format>
#include <fstream>

#include "cli/process/hook_environment.h"
#include "probe/base/system.h"

namespace cuda_arch {
namespace {

namespace fs = std::filesystem;

// A process may exit at any time. Its files are then empty.
Strings read_fields(const fs::path& path, char separator) {
  Strings fields;
  std::ifstream file(path);
  for (std::string field; std::getline(file, field, separator);) fields.push_back(field);
  return fields;
}

std::string find_variable(const Strings& variables, std::string_view name) {
  for (std::string_view variable : variables) {
    if (consume_token(variable, "=") == name) return std::string(variable);
  }
  return {};
}

void append_children(const std::string& process_directory, std::vector<pid_t>& processes) {
  std::error_code error;
  for (fs::directory_iterator task(process_directory + "/task", error), end; !error && task != end;
       task.increment(error)) {
    for (const std::string& child : read_fields(task->path() / "children", ' ')) processes.push_back(parse_int(child));
  }
}

// A process that has the hook is nvcc only for a moment, before the hook replaces it with cuda-arch.
bool has_hook(const Strings& variables) {
  return includes_hook(find_variable(variables, "LD_AUDIT")) && !find_variable(variables, kSessionVariable).empty();
}

void record_nvcc(const Session& session, const std::string& process_directory, const Strings& variables) {
  Strings arguments = read_fields(process_directory + "/cmdline", '\0');
  std::error_code error;
  const fs::path working_directory = fs::read_symlink(process_directory + "/cwd", error);
  if (error || arguments.empty()) return;
  arguments.erase(arguments.begin());
  const auto read_file = [&](const std::string& path) { return read_options_file(working_directory / path); };
  const NvccCall call = parse_nvcc(
      {arguments, find_variable(variables, "NVCC_PREPEND_FLAGS"), find_variable(variables, "NVCC_APPEND_FLAGS")},
      read_file, "");
  if (!needs_plan(call) || !has_source(call) || call.dry_run || call.phase == Phase::Preprocess) return;
  UnwrappedCall record{UnwrappedCall::Nvcc, call.inputs[0], call.arch_flags.images};
  for (const std::string& output : get_outputs(call))
    record.outputs.push_back(get_real_path(working_directory / output));
  session.record_unwrapped_call(record);
}

}  // namespace

ProgramKind ProcessMonitor::get_program_kind(const std::string& process_directory) {
  const std::string executable = process_directory + "/exe";
  const std::string identity = get_file_identity(executable.c_str());
  if (const auto cached = kinds_.find(identity); cached != kinds_.end()) return cached->second;
  const ProgramKind kind = identify_program(executable.c_str());
  // The process may have executed another program in between.
  return identity == get_file_identity(executable.c_str()) ? kinds_[identity] = kind : ProgramKind::Other;
}

void ProcessMonitor::sample_processes(pid_t root) {
  std::map<pid_t, int> sample_counts;
  for (std::vector<pid_t> pending{root}; !pending.empty();) {
    const pid_t process = pending.back();
    pending.pop_back();
    const std::string directory = std::format("/proc/{}", process);
    const ProgramKind kind = get_program_kind(directory);
    // The descendants of a shim already have the rewritten flags.
    if (kind != ProgramKind::Nvcc && kind != ProgramKind::CudaArch) append_children(directory, pending);
    if (kind != ProgramKind::Nvcc) continue;
    const Strings variables = read_fields(directory + "/environ", '\0');
    if (has_hook(variables)) continue;
    // The environment reads as empty during execve, so one sample is not enough.
    sample_counts[process] = sample_counts_[process] + 1;
    if (sample_counts[process] == 2) record_nvcc(session_, directory, variables);
  }
  sample_counts_ = std::move(sample_counts);
}

}  // namespace cuda_arch
