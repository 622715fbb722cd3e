#include <utility>

#include "cli/commands/gpu_json.h"
#include "cli/commands/shared_flags.h"
#include "cli/fleet/fleet_csv.h"

namespace cuda_arch {
namespace {

// Returns the value of the JSON key `status`.
const char* format_driver_status(DriverStatus status) {
  switch (status) {
    case DriverStatus::Found:
      return "found";
    case DriverStatus::NoDriver:
      return "no-driver";
    case DriverStatus::Stub:
      return "stub";
    case DriverStatus::NoDevice:
      return "no-device";
    case DriverStatus::Mismatch:
      return "mismatch";
    case DriverStatus::Error:
      return "error";
    case DriverStatus::Hang:
      return "hang";
    case DriverStatus::Crash:
      return "crash";
  }
  std::unreachable();
}

class DetectCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    set_help_text(app, "List the installed GPUs",
                  "  cuda-arch detect\n  srun -N4 cuda-arch detect --csv | cuda-arch fleet > gpus.csv");
    app.add_flag("--json", json_, "Print JSON");
    app.add_flag("--csv", csv_, "Print a fleet file")->excludes("--json");
  }

  int run_command() override {
    const Detection detection = detect_gpus(DetectionScope::Installed, get_machine_settings().timeout_seconds);
    if (json_) {
      print_output(dump_json({{"gpus", make_gpu_summaries(detection.gpus)},
                              {"driver", to_json_or_null(detection.driver.text)},
                              {"library", to_json_or_null(detection.library)},
                              {"status", format_driver_status(detection.status)},
                              {"problem", to_json_or_null(detection.problem)}}));
    } else if (csv_) {
      print_output(format_fleet(detection.gpus));
    } else if (!detection.gpus.empty()) {
      for (const Gpu& gpu : detection.gpus) print_output(std::format("GPU {}: {}\n", gpu.ordinal, describe_gpu(gpu)));
      print_output(std::format("Driver: CUDA {} ({})\n", detection.driver.text, detection.library));
    }
    if (detection.problem.empty()) return 0;
    print_note(
        std::format("{}: {}.", detection.gpus.empty() ? "No GPU found" : "A GPU could not be read", detection.problem));
    return 1;
  }

 private:
  bool json_ = false;
  bool csv_ = false;
};

}  // namespace

std::unique_ptr<Command> make_detect_command() { return std::make_unique<DetectCommand>(); }

}  // namespace cuda_arch
