#include <set>

#include "cli/commands/shared_flags.h"
#include "cli/matrix/jobs.h"
#include "cli/util/console.h"
#include "probe/base/error.h"
#include "probe/plan/compression.h"

namespace cuda_arch {
namespace {

class MatrixCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    set_help_text(app, "Write a CI job for each runner of a fleet file",
                  "  cuda-arch matrix --gpus @gpus.csv --toolkit 13.0\n"
                  "  cuda-arch matrix --gpus @gpus.csv --format gitlab > gpu-jobs.yml");
    flags_.add_options(app);
    add_choice_option(app, "--format", {"github", "gitlab", "presets"}, format_, "The output format");
    app.add_option("--extends", job_template_, "For GitLab: the job template that provides the script")
        ->type_name(".JOB");
  }

  int run_command() override {
    // A CMake preset contains no architectures: the module plans them at configure time, with the compiler that CMake
    // finds.
    const bool needs_plans = format_ != "presets" || flags_.has_explicit_toolkit();
    const Toolkit toolkit = needs_plans ? flags_.resolve_toolkit() : make_newest_toolkit();
    const Settings settings = flags_.make_settings(toolkit);
    const GpuList list = parse_gpu_list(settings.gpus, make_list_context(settings, toolkit));
    if (list.detect || list.visible) {
      throw_error(
          ExitCode::BadInput,
          "A matrix needs a fleet file with a runner column.\n  For example: cuda-arch matrix --gpus @gpus.csv");
    }
    std::vector<Job> jobs = make_jobs(settings, list.gpus);
    std::set<std::string> warnings;
    for (Job& job : jobs) {
      if (!needs_plans) break;
      const Plan plan = make_plan(job.gpus, toolkit, settings);
      format_compression_flags(plan, " ");  // Throws if a runner's driver cannot decompress the images.
      job.architectures = format_cmake_targets(plan.images);
      warnings.insert(plan.warnings);
    }
    if (format_ == "github") print_output(format_github_matrix(jobs));
    if (format_ == "gitlab") print_output(format_gitlab_pipeline(jobs, job_template_));
    if (format_ == "presets") print_output(format_cmake_presets(jobs));
    for (const std::string& warning : warnings) print_note(warning);
    return 0;
  }

 private:
  PlanFlags flags_;
  std::string format_ = "github";
  std::string job_template_;
};

}  // namespace

std::unique_ptr<Command> make_matrix_command() { return std::make_unique<MatrixCommand>(); }

}  // namespace cuda_arch
