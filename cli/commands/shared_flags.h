// The options that several commands share: the toolkit to plan for, and the GPUs to plan for or to check against.
#pragma once

#include <map>

#include "cli/commands/command.h"
#include "probe/detect/gpu_detection.h"
#include "probe/plan/plan.h"
#include "probe/plan/selection.h"

namespace cuda_arch {

/// The options of `plan`, `matrix` and `build`. A setting without its flag is read from the environment.
class PlanFlags {
 public:
  /// Adds a flag for each setting, and --toolkit, --nvcc and --platform.
  void add_options(CLI::App& app);
  /// Adds only the flags of the settings, for a command that determines the toolkit itself.
  void add_setting_options(CLI::App& app);
  /// Whether --toolkit or --nvcc was given.
  bool has_explicit_toolkit() const { return !toolkit_version_.empty() || !nvcc_path_.empty(); }
  /// Returns the toolkit of --toolkit, of --nvcc, or else of the nvcc that `find_nvcc` returns. Throws if there is
  /// none.
  Toolkit resolve_toolkit() const;
  Settings make_settings(const Toolkit& toolkit) const;

 private:
  std::map<std::string_view, std::string> option_values_;  ///< By setting name.
  std::map<std::string_view, bool> flag_values_;           ///< By setting name.
  std::string toolkit_version_;
  std::string nvcc_path_;
  std::string platform_;
};

/// The options of the commands that check files. They ignore AUTO_ARCH_GPUS and AUTO_ARCH_DRIVER in the environment.
class CheckFlags {
 public:
  void add_options(CLI::App& app);
  /// `default_gpus` is the GPU list if --gpus is absent or is "detect".
  Settings make_settings(std::string_view default_gpus = "detect") const;

 private:
  std::string gpus_;
  std::string driver_;
};

/// Returns the default settings for this machine's platform, with AUTO_ARCH_TIMEOUT from the environment.
Settings get_machine_settings();

/// Returns the GPUs of `settings`, deduplicated, and prints the warnings. If `detect` found no GPU, the result's
/// `no_gpu_reason` gives the reason.
Selection select_checked_gpus(const Settings& settings);
/// Returns one GPU for each pair of compute capability and driver, without the preset members that CUDA has dropped.
Gpus deduplicate_gpus(const Gpus& gpus);

}  // namespace cuda_arch
