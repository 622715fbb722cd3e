#include "cli/commands/paths.h"
#include "cli/scan/scan.h"

namespace cuda_arch {
namespace {

class ListCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    set_help_text(app, "Show the GPU images in files", "  cuda-arch list libkernels.so");
    add_path_arguments(app, arguments);
    app.add_flag("--json", json_, "Print JSON");
  }

  int run_command() override {
    require_paths(arguments, "list");
    const FileReports file_reports = scan_paths(arguments, {});
    if (json_) {
      write_list_json(file_reports, print_output);
    } else {
      print_output(format_list_report(file_reports) + format_skipped_files(file_reports, {.verbose = true}));
    }
    return finish_path_report(file_reports, {});
  }

 private:
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_list_command() { return std::make_unique<ListCommand>(); }

}  // namespace cuda_arch
