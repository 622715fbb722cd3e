// The settings of a plan. The table `kSettings` defines them for the probe's request, the stored plan, the flags and
// environment variables of `plan` and `matrix`, and the jobs that `matrix` writes.
#pragma once

#include "probe/cuda/toolkit.h"
#include "probe/cuda/version.h"
#include "probe/plan/features.h"

namespace cuda_arch {

enum class Compression : char { Off, On, Size };
/// Determines whether a suggested fix names a command-line flag or a CMake variable.
enum class Caller : char { Command, CMake };

struct Settings {
  /// Applies the default values in `kSettings`.
  Settings();

  std::string gpus;
  std::string if_no_gpu;
  Driver driver;
  std::optional<ComputeCapability> minimum;
  Features features;
  bool ptx{};
  Compression compression{};
  bool strict{};
  int timeout_seconds = 0;

  Platform platform = Platform::X86_64;
  Caller caller = Caller::Command;
  std::string records;  ///< The unparsed values, the latest first. Read them with `get_setting_text`.
};

/// The unparsed value of a setting.
struct SettingText {
  std::string_view value;
  std::string_view label;  ///< The name of the setting in error messages.
  const Toolkit& toolkit;  ///< May support compute capabilities that are missing from probe/data/.
};

/// Whether each CI job inherits the setting, or derives a value from its rows of the fleet file.
enum class JobPropagation : char { Inherited, PerJob };

struct Setting {
  const char* name;
  const char* flag;
  const char* value_name;     ///< The placeholder for the flag's value in the help. Null if the flag takes no value.
  const char* implied_value;  ///< The value that a flag without `value_name` sets.
  const char* default_value;
  JobPropagation job_propagation;
  const char* help;
  void (*parse)(const SettingText& text, Settings& settings);
};

/// Terminated by a row whose `name` is null.
extern const Setting kSettings[];
/// Throws if `name` is not in `kSettings`.
const Setting& find_setting(std::string_view name);

/// Parses `text` into the setting `name`. Does nothing if the value is empty, and throws if it is invalid.
void apply_setting(Settings& settings, std::string_view name, const SettingText& text);
/// Returns the value that was last applied to the setting `name`, or an empty string.
std::string_view get_setting_text(const Settings& settings, std::string_view name);
/// Returns "-DAUTO_ARCH_GPUS=" or "--gpus ", to be followed by a value.
std::string format_setting_option(const Settings& settings, std::string_view name);

}  // namespace cuda_arch
