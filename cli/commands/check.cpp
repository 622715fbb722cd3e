#include "cli/commands/paths.h"
#include "cli/commands/shared_flags.h"
#include "cli/fixes/fix.h"
#include "cli/scan/scan.h"

namespace cuda_arch {
namespace {

class CheckCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    set_help_text(app, "Check whether files run on GPUs",
                  "  cuda-arch check build/app\n"
                  "  cuda-arch check .venv --gpus \"RTX 3080\"\n"
                  "  cuda-arch check image.tar --gpus @gpus.csv --json");
    add_path_arguments(app, arguments);
    flags_.add_options(app);
    app.add_flag("--json", json_, "Print JSON");
    app.add_flag("--strict", style_.strict, "Exit 1 on partial, on uncertain, and on finding no GPU code");
    app.add_flag("-v,--verbose", style_.verbose, "Show every file, including compatible and skipped files");
  }

  int run_command() override {
    require_paths(arguments, "check");
    const Selection selection = select_checked_gpus(flags_.make_settings());
    const Gpus& gpus = selection.gpus;
    if (gpus.empty()) {
      throw_error(ExitCode::BadInput,
                  std::format("No GPU to check against: {}.\n  Specify the GPUs: --gpus \"RTX 3080\"",
                              selection.no_gpu_reason));
    }
    if (!selection.no_gpu_reason.empty()) print_note(std::format("No GPU found: {}.", selection.no_gpu_reason));
    FileReports file_reports = scan_paths(arguments, {.gpus = gpus, .follow_dependencies = true});
    add_fixes(gpus, file_reports);
    style_.color = should_use_color(stdout);
    if (json_) {
      write_check_json(file_reports, gpus, print_output);
    } else {
      print_output(format_check_report(file_reports, gpus, style_) + format_skipped_files(file_reports, style_));
    }
    return finish_path_report(file_reports, style_);
  }

 private:
  CheckFlags flags_;
  ReportStyle style_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace cuda_arch
