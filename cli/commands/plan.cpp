#include "cli/commands/shared_flags.h"
#include "cli/util/console.h"
#include "probe/base/error.h"
#include "probe/plan/plan_format.h"
#include "probe/plan/project_format.h"
#include "probe/plan/torch_list.h"

namespace cuda_arch {
namespace {

class PlanCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    set_help_text(app, "Choose the architectures to build",
                  "  cuda-arch plan --gpus \"GTX 1080 Ti,RTX 3080\" --toolkit 12.9\n"
                  "  flags=$(cuda-arch plan --format nvcc) && nvcc $flags -c kernels.cu\n"
                  "  list=$(cuda-arch plan --format torch) && TORCH_CUDA_ARCH_LIST=$list pip install .");
    flags_.add_options(app);
    add_choice_option(app, "--format", {"cmake", "nvcc", "torch", "numbers", "kokkos", "json"}, format_,
                      "The output format");
  }

  int run_command() override {
    const Toolkit toolkit = flags_.resolve_toolkit();
    const Settings settings = flags_.make_settings(toolkit);
    const Selection selection = select_gpus(settings, toolkit, {});
    if (!selection.no_gpu_reason.empty()) {
      print_note(std::format("No GPU found, so the plan is for \"{}\": {}.", sanitize_for_terminal(settings.if_no_gpu),
                             selection.no_gpu_reason));
    }
    const Plan plan = make_plan(selection.gpus, toolkit, settings);
    const std::string output = format_output(plan);
    print_note(selection.warnings + plan.warnings + selection.notes + plan.notes);
    print_output(output);
    return 0;
  }

 private:
  std::string format_output(const Plan& plan) const {
    // This call applies to every format, because it throws if a planned driver does not support the compression mode.
    const std::string nvcc_flags = format_nvcc_flags(plan, " ");
    if (format_ == "json") return format_plan_json(plan);
    if (format_ == "nvcc") return nvcc_flags + "\n";
    if (format_ == "numbers") return format_capability_numbers(plan.images) + "\n";
    if (format_ == "kokkos") return format_kokkos_option(plan) + "\n";
    if (format_ == "cmake") return format_cmake_targets(plan.images) + "\n";
    const TorchList torch = make_torch_list(plan);
    if (!torch.problem.empty()) throw_error(ExitCode::Incompatible, torch.problem);
    return torch.list + "\n";
  }

  PlanFlags flags_;
  std::string format_ = "cmake";
};

}  // namespace

std::unique_ptr<Command> make_plan_command() { return std::make_unique<PlanCommand>(); }

}  // namespace cuda_arch
