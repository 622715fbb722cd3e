// `cuda-arch build`: runs a build command with the plan's architectures, then checks its outputs.

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

#include "cli/build/build_report.h"
#include "cli/build/output_discovery.h"
#include "cli/build/process_monitor.h"
#include "cli/build/torch_arch_list.h"
#include "cli/build/unwrapped_calls.h"
#include "cli/commands/shared_flags.h"
#include "cli/process/child_process.h"
#include "cli/process/hook_environment.h"
#include "cli/util/console.h"
#include "cli/util/hook_protocol.h"
#include "cli/util/text_format.h"
#include "probe/base/error.h"
#include "probe/base/system.h"
#include "probe/detect/compiler.h"

namespace cuda_arch {
namespace {

// Returns the plan for the default nvcc, or else a cubin for each requested GPU. The build may call another compiler,
// so an error for the default one is ignored.
Plan predict_plan(const Session& session) {
  try {
    if (const std::string nvcc = find_nvcc(); !nvcc.empty()) return session.get_plan(nvcc);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
  Plan plan = session.request().requested;
  for (const Gpu& gpu : plan.gpus) insert_target(plan.images, {gpu.cc});
  return plan;
}

void set_build_environment(const Plan& plan, const std::string& executable, bool add_project_targets) {
  if (!add_project_targets || get_environment("TORCH_CUDA_ARCH_LIST").empty())
    set_environment("TORCH_CUDA_ARCH_LIST",
                    format_torch_arch_list(plan, read_installed_torch_source(executable)).c_str());
  // The keys of pip's and uv's wheel caches do not include the architectures. This build would reuse an old wheel, and
  // a later build without cuda-arch would reuse this build's wheel.
  for (const char* name : {"PIP_NO_CACHE_DIR", "UV_NO_CACHE"}) set_environment(name, "1");
}

// Returns for each of `gpus` whether all `plans` include it. A toolkit omits the GPUs that it cannot target.
std::vector<bool> find_planned_gpus(const Gpus& gpus, const std::vector<Plan>& plans) {
  std::vector<bool> is_planned;
  for (const Gpu& gpu : gpus) {
    const auto is_same_gpu = [&gpu](const Gpu& planned) { return is_same_chip(planned.cc, gpu.cc); };
    is_planned.push_back(
        std::ranges::all_of(plans, [&](const Plan& plan) { return std::ranges::any_of(plan.gpus, is_same_gpu); }));
  }
  // The plans of two toolkits may have no GPU in common.
  return std::ranges::contains(is_planned, true) ? is_planned : std::vector<bool>(gpus.size(), true);
}

// Returns the last result for each path. A recorded output overrides a discovered one.
std::vector<BuildOutput> merge_outputs(std::vector<BuildOutput> discovered, const std::vector<BuildOutput>& recorded) {
  discovered.append_range(recorded);
  std::vector<BuildOutput> outputs;
  std::set<std::string> seen_paths;
  for (const BuildOutput& output : std::views::reverse(discovered)) {
    if (seen_paths.insert(output.path).second) outputs.push_back(output);
  }
  std::ranges::reverse(outputs);
  return outputs;
}

class BuildCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    set_help_text(
        app, "Run any build with the right architectures, then check its outputs",
        "  cuda-arch build -- pip install --no-build-isolation .\n  cuda-arch build --gpus @gpus.csv -- make -j");
    flags_.add_setting_options(app);
    app.add_flag("--add", add_project_targets_, "Also keep the project's architectures that the toolkit supports");
    app.add_option("--check", checked_paths_, "Also check this path after the build")
        ->type_name("PATH")
        ->allow_extra_args(false);
    app.add_option("--ignore", ignored_patterns_, "Do not check the outputs whose name, path or directory matches")
        ->type_name("GLOB")
        ->allow_extra_args(false);
    add_child_command(app, arguments);
  }

  int run_command() override {
    if (arguments.empty())
      throw_error(ExitCode::BadInput, "No COMMAND was given.\n  For example: cuda-arch build -- make -j");
    // `propagate_wait_status` may not return, so the session directory must be removed before the call.
    const BuildResult result = run_in_session();
    return result.wait_status != 0 ? propagate_wait_status(result.wait_status) : result.check_exit_code;
  }

 private:
  struct BuildResult {
    int wait_status;
    int check_exit_code = 0;  ///< The outputs are checked only if `wait_status` is 0.
  };

  BuildRequest make_request(const std::string& session_directory) const {
    const Toolkit toolkit = make_unknown_toolkit();
    BuildRequest request{
        {toolkit, flags_.make_settings(toolkit)}, std::filesystem::current_path(), add_project_targets_};
    CachedFleetFiles fleet_files;
    SelectionContext context;
    context.files = &fleet_files;
    const Selection selection = select_gpus(request.requested.settings, toolkit, context);
    if (!selection.no_gpu_reason.empty())
      print_note(std::format("cuda-arch: no GPU found: {}.", selection.no_gpu_reason));
    print_note(selection.warnings);
    request.requested.gpus = merge_gpus(selection.gpus);
    request.detected_gpus = selection.detected;
    request.fleet_files = fleet_files.contents();
    // File timestamps come from a coarser clock than the system clock, so the start time must be a file timestamp too.
    request.start_time = std::filesystem::last_write_time(session_directory);
    return request;
  }

  BuildResult run_in_session() const {
    const TemporaryDirectory directory;
    const Session session(directory.path(), make_request(directory.path()));
    const Plan predicted_plan = predict_plan(session);
    set_build_environment(predicted_plan, arguments[0], add_project_targets_);
    set_environment(kSessionVariable, directory.path().c_str());
    add_hook();
    ProcessMonitor monitor(session);
    const int wait_status =
        run_child({arguments[0], arguments}, [&monitor](pid_t child) { monitor.sample_processes(child); });
    remove_hook();
    SessionRecords records = session.read_records();
    print_note(format_calls_report(session, records));
    if (records.plans.empty()) records.plans = {predicted_plan};
    const std::string unwrapped_error = format_unwrapped_calls_error(records.unwrapped_calls, records.plans);
    print_note(unwrapped_error);
    if (wait_status != 0) return {wait_status};
    return {wait_status, std::max(check_outputs(session.request(), records), unwrapped_error.empty() ? 0 : 1)};
  }

  // Prints the report, and returns the exit code.
  int check_outputs(const BuildRequest& request, const SessionRecords& records) const {
    const Gpus& gpus = request.requested.gpus;
    Strings paths = discover_outputs(request, records);
    paths.append_range(checked_paths_);
    FileReports unreadable;
    std::vector<BuildOutput> outputs =
        merge_outputs(check_discovered_files(paths, gpus, request.start_time, unreadable), records.outputs);
    if (!has_compiler_calls(records)) {
      print_note("cuda-arch: no call of nvcc was seen, so the existing outputs are checked.");
      // Only make and Ninja reveal their outputs.
      if (outputs.empty())
        outputs = check_discovered_files({request.working_directory}, gpus, request.start_time, unreadable);
    }
    remove_redundant_outputs(outputs, request);
    outputs.append_range(check_needed_libraries(find_external_libraries(records, outputs), gpus));
    for (const std::string& error : records.errors) print_note("cuda-arch: " + error);
    for (const FileReport& file_report : unreadable) print_note(file_report.problem);
    const auto is_requested = [this](const FileReport& file_report) {
      return std::ranges::contains(checked_paths_, file_report.location.file);
    };
    const bool has_read_error = !records.errors.empty() || std::ranges::any_of(unreadable, is_requested);
    if (outputs.empty() && has_read_error) return 2;
    if (outputs.empty()) {
      print_note(
          "cuda-arch: no GPU code was seen.\n"
          "  If the package was installed already, or came as a prebuilt wheel: pip install --force-reinstall "
          "--no-binary NAME\n"
          "  If the build was up to date in another directory, or clears its environment, name its output: --check "
          "PATH");
      return 1;
    }
    for (const std::string& pattern : ignored_patterns_) {
      const size_t count = remove_ignored_outputs(outputs, pattern, request);
      print_note(std::format("cuda-arch: --ignore {} matches {} with GPU code.", quote_shell_argument(pattern),
                             format_count(count, "file")));
    }
    const OutputsReport report =
        format_outputs_report(request, records, outputs, find_planned_gpus(gpus, records.plans));
    const std::string unwrapped_error =
        records.unwrapped_calls.empty() ? format_unwrapped_objects_error(outputs, records, request.start_time) : "";
    print_note(unwrapped_error + report.text);
    return has_read_error ? 2 : static_cast<int>(report.has_failure || !unwrapped_error.empty());
  }

  PlanFlags flags_;
  Strings checked_paths_;
  Strings ignored_patterns_;
  bool add_project_targets_ = false;
};

}  // namespace

std::unique_ptr<Command> make_build_command() { return std::make_unique<BuildCommand>(); }

}  // namespace cuda_arch
