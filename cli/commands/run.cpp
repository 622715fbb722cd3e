#include "cli/commands/shared_flags.h"
#include "cli/fixes/failure_ranking.h"
#include "cli/fixes/fix.h"
#include "cli/process/child_process.h"
#include "cli/process/load_log.h"
#include "cli/report/report.h"
#include "cli/scan/scan.h"
#include "cli/util/console.h"
#include "cli/util/text_format.h"
#include "probe/base/error.h"

namespace cuda_arch {
namespace {

void check_loaded_files(const LoggedRun& run, const Selection& selection, ReportStyle style) {
  // Without a GPU, the scan uses an arbitrary one, only to determine whether any GPU code was loaded.
  ScanRequest request{selection.gpus};
  if (request.gpus.empty()) request.gpus.push_back({"", {8, 0}});
  FileReports file_reports = scan_paths(run.loaded, request, InputKind::Loaded);
  add_fixes(request.gpus, file_reports);
  const size_t checked_count = count_files(file_reports, FileState::Checked);
  if (selection.gpus.empty() && checked_count != 0) {
    return print_note(std::format("cuda-arch: GPU code was loaded, but there is no GPU to check it against: {}.",
                                  selection.no_gpu_reason));
  }
  const bool command_failed = run.wait_status != 0;
  rank_failing_libraries(file_reports, run.loaded, command_failed);
  finish_report(file_reports, style);
  if (!style.verbose) std::erase_if(file_reports, [](const FileReport& report) { return report.failure_rank == 0; });
  style.color = should_use_color(stderr);
  style.strict = true;
  if (const std::string causes = format_causes(file_reports, selection.gpus, style); !causes.empty()) {
    print_note("\ncuda-arch: the command loaded GPU code that cannot run here." + causes);
  } else if (command_failed && !run.loaded.empty()) {
    print_note(std::format(
        "cuda-arch: no cause in {}. Not checked: run-time compilation, static executables, cleared environments.",
        format_count(checked_count, "loaded GPU file")));
  }
}

class RunCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    set_help_text(app, "Run a command, then check the libraries that it loaded",
                  "  cuda-arch run -- python train.py\n  cuda-arch run --gpus T4 -- ./app --size 3");
    flags_.add_options(app);
    app.add_flag("-v,--verbose", style_.verbose,
                 "Explain every loaded file that lacks some code, including optional files");
    add_child_command(app, arguments);
  }

  int run_command() override {
    if (arguments.empty())
      throw_error(ExitCode::BadInput, "No COMMAND was given.\n  For example: cuda-arch run -- python train.py");
    // The GPU list is validated before the command, which may run for hours. The driver is queried only afterwards.
    const Settings settings = flags_.make_settings("visible");
    parse_gpu_list(settings.gpus, make_list_context(settings, make_newest_toolkit()));
    const LoggedRun run = run_with_load_log(arguments);
    try {
      check_loaded_files(run, select_checked_gpus(settings), style_);
    } catch (const Error& error) {
      print_note("cuda-arch: " + error.message);
    }
    return propagate_wait_status(run.wait_status);
  }

 private:
  CheckFlags flags_;
  ReportStyle style_;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace cuda_arch
