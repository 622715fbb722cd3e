#include "cli/commands/paths.h"
#include "cli/report/support_table.h"
#include "cli/scan/file_support.h"
#include "cli/scan/scan.h"

namespace cuda_arch {
namespace {

class SupportsCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    set_help_text(app, "Show which GPUs and drivers a wheel, a container image or a file supports",
                  "  cuda-arch supports dist/ext-1.2.whl\n  cuda-arch supports dist --against released --markdown");
    add_path_arguments(app, arguments);
    app.add_option("--against", baseline_path_, "Exit 1 if OLD supports a GPU or a driver that PATH does not")
        ->type_name("OLD");
    app.add_flag("--json", json_, "Print JSON");
    app.add_flag("--markdown", markdown_, "Print Markdown, for a release page or a pull request")->excludes("--json");
  }

  int run_command() override {
    require_paths(arguments, "supports");
    const std::vector<DistributionSupport> distributions = scan_support(arguments);
    const Strings losses =
        baseline_path_.empty() ? Strings() : find_support_losses(scan_support({baseline_path_}), distributions);
    const auto format_support = json_ ? format_support_json : markdown_ ? format_support_markdown : format_support_text;
    print_output(format_support(distributions, losses));
    return has_unreadable_file_ ? 2 : static_cast<int>(!losses.empty());
  }

 private:
  std::vector<DistributionSupport> scan_support(const Strings& paths) {
    const Gpus gpus = list_all_capabilities();
    const FileReports file_reports =
        scan_paths(paths, {.gpus = gpus, .requirements = true, .list_kernels = !baseline_path_.empty()});
    print_note(format_skipped_files(file_reports, {}));
    if (count_files(file_reports, FileState::Checked) == 0)
      print_note(std::format("No GPU code was found in {}.", sanitize_for_terminal(paths[0])));
    if (finish_report(file_reports, {}) == 2) has_unreadable_file_ = true;
    return summarize_support(file_reports, gpus);
  }

  std::string baseline_path_;
  bool json_ = false;
  bool markdown_ = false;
  bool has_unreadable_file_ = false;
};

}  // namespace

std::unique_ptr<Command> make_supports_command() { return std::make_unique<SupportsCommand>(); }

}  // namespace cuda_arch
