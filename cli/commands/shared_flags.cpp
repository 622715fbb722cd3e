#include "cli/commands/shared_flags.h"

#include <set>

#include "cli/util/console.h"
#include "probe/base/error.h"
#include "probe/detect/compiler.h"

namespace cuda_arch {
namespace {

#ifdef __aarch64__
constexpr Platform kHostPlatform = Platform::Aarch64;
#else
constexpr Platform kHostPlatform = Platform::X86_64;
#endif

void add_setting_option(CLI::App& app, const Setting& setting, std::string& value) {
  const bool has_default = *setting.default_value != '\0';
  app.add_option(setting.flag, value,
                 has_default ? std::format("{} (default: {})", setting.help, setting.default_value) : setting.help)
      ->type_name(setting.value_name);
}

void apply_flag_value(Settings& settings, std::string_view name, std::string_view value, const Toolkit& toolkit) {
  apply_setting(settings, name, {value, find_setting(name).flag, toolkit});
}

void apply_environment_value(Settings& settings, const char* name, const Toolkit& toolkit) {
  apply_setting(settings, name, {get_environment(name), name, toolkit});
}

}  // namespace

void PlanFlags::add_setting_options(CLI::App& app) {
  for (const Setting* setting = kSettings; setting->name != nullptr; ++setting) {
    if (setting->value_name != nullptr) {
      add_setting_option(app, *setting, option_values_[setting->name]);
    } else {
      app.add_flag(setting->flag, flag_values_[setting->name], setting->help);
    }
  }
}

void PlanFlags::add_options(CLI::App& app) {
  add_setting_options(app);
  app.add_option("--toolkit", toolkit_version_, "Plan for this CUDA version, with no compiler")->type_name("V");
  app.add_option("--nvcc", nvcc_path_, "The compiler to query (default: CUDACXX, CUDA_HOME, PATH)")
      ->type_name("PATH")
      ->excludes("--toolkit");
  add_choice_option(app, "--platform", {"x86_64", "aarch64"}, platform_,
                    "The target's processor (default: this machine's)");
}

Toolkit PlanFlags::resolve_toolkit() const {
  if (!toolkit_version_.empty()) {
    if (const std::optional<CudaVersion> version = parse_cuda_version(strip_quotes(toolkit_version_)))
      return make_toolkit_from_table(*version);
    throw_error(ExitCode::BadInput, std::format("--toolkit: \"{}\" is not a CUDA version.\n  Write it as 12.4.",
                                                sanitize_for_terminal(toolkit_version_)));
  }
  const std::string nvcc = nvcc_path_.empty() ? find_nvcc() : nvcc_path_;
  if (nvcc.empty()) {
    throw_error(ExitCode::BadInput,
                "No nvcc was found in CUDACXX, CUDA_HOME or PATH.\n"
                "  Specify the compiler (--nvcc PATH), or the CUDA version to plan for (--toolkit 12.4).");
  }
  return query_nvcc(nvcc);
}

Settings PlanFlags::make_settings(const Toolkit& toolkit) const {
  Settings settings;
  settings.platform = kHostPlatform;
  if (!platform_.empty()) settings.platform = platform_ == "aarch64" ? Platform::Aarch64 : Platform::X86_64;
  for (const Setting* setting = kSettings; setting->name != nullptr; ++setting) {
    const std::string_view name = setting->name;
    const std::string_view value = setting->value_name != nullptr
                                       ? std::string_view(option_values_.at(name))
                                       : std::string_view(flag_values_.at(name) ? setting->implied_value : "");
    if (value.empty()) {
      apply_environment_value(settings, setting->name, toolkit);
    } else {
      apply_flag_value(settings, name, value, toolkit);
    }
  }
  return settings;
}

void CheckFlags::add_options(CLI::App& app) {
  add_setting_option(app, find_setting("AUTO_ARCH_GPUS"), gpus_);
  add_setting_option(app, find_setting("AUTO_ARCH_DRIVER"), driver_);
}

Settings CheckFlags::make_settings(std::string_view default_gpus) const {
  Settings settings = get_machine_settings();
  apply_flag_value(settings, "AUTO_ARCH_GPUS", gpus_.empty() || gpus_ == "detect" ? default_gpus : gpus_, {});
  apply_flag_value(settings, "AUTO_ARCH_DRIVER", driver_, {});
  return settings;
}

Settings get_machine_settings() {
  Settings settings;
  settings.platform = kHostPlatform;
  apply_environment_value(settings, "AUTO_ARCH_TIMEOUT", {});
  return settings;
}

Gpus deduplicate_gpus(const Gpus& gpus) {
  const Toolkit toolkit = make_newest_toolkit();
  std::set<std::pair<ComputeCapability, std::optional<CudaVersion>>> seen;
  Gpus distinct;
  for (const Gpu& gpu : merge_gpus(gpus)) {
    // A preset includes only the GPUs that the newest CUDA supports, and a renumbered chip needs only its current
    // number.
    const bool is_dropped = !can_build(toolkit, {gpu.cc}) && !is_physical_gpu(gpu) &&
                            (gpu.origin != GpuOrigin::Group || gpu.cc != get_current_capability(gpu.cc));
    if (!is_dropped && seen.emplace(gpu.cc, gpu.driver.cuda).second) distinct.push_back(gpu);
  }
  return distinct;
}

Selection select_checked_gpus(const Settings& settings) {
  SelectionContext context;
  context.has_fallback = false;
  Selection selection = select_gpus(settings, make_unknown_toolkit(), context);
  selection.gpus = deduplicate_gpus(selection.gpus);
  print_note(selection.warnings);
  return selection;
}

}  // namespace cuda_arch
