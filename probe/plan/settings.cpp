#include "probe/plan/settings.h"

#include "probe/base/error.h"
#include "probe/base/records.h"
#include "probe/gpu_list/fleet_file.h"

namespace cuda_arch {
namespace {

[[noreturn]] void throw_invalid_setting(const SettingText& text, std::string_view expected, std::string_view fix) {
  throw_error(ExitCode::BadInput,
              {text.label, ": \"", sanitize_for_terminal(text.value), "\" is not ", expected, ".\n  ", fix, "."});
}

Driver parse_driver_setting(const SettingText& text) {
  Driver driver = parse_driver(strip_quotes(text.value));
  if (driver.text.empty()) {
    throw_invalid_setting(text, "a driver version",
                          "Use the version that nvidia-smi prints (535.129.03), or its CUDA version (12.2)");
  }
  return driver;
}

std::optional<ComputeCapability> parse_capability_setting(const SettingText& text) {
  std::optional<ComputeCapability> cc;
  if (const auto spec = parse_arch_spec(strip_quotes(text.value))) cc = spec->cc;
  const std::string error = check_capability(strip_quotes(text.value), cc, text.toolkit);
  if (!error.empty()) throw_error(ExitCode::BadInput, {text.label, ": ", error});
  return cc;
}

Features parse_features_setting(const SettingText& text) {
  Features features;
  if (!parse_features(text.value, features)) throw_invalid_setting(text, "valid", str_cat({"Use ", kFeatureSyntax}));
  return features;
}

// CMake's Boolean constants.
constexpr const char* kTrueConstants = "1 on yes true y";
constexpr const char* kFalseConstants = "0 off no false n";

bool parse_boolean_setting(const SettingText& text) {
  const std::string value = to_lower(strip_quotes(text.value));
  if (is_one_of(value, kTrueConstants)) return true;
  if (is_one_of(value, kFalseConstants)) return false;
  throw_invalid_setting(text, "a Boolean value", "Set it to ON or OFF");
}

Compression parse_compression_setting(const SettingText& text) {
  const std::string value = to_lower(strip_quotes(text.value));
  if (value == "size") return Compression::Size;
  if (is_one_of(value, kTrueConstants)) return Compression::On;
  if (is_one_of(value, kFalseConstants)) return Compression::Off;
  throw_invalid_setting(text, "valid", "Use OFF, ON or size");
}

int parse_timeout_setting(const SettingText& text) {
  const int seconds = parse_int(strip_quotes(text.value));
  if (seconds <= 0) throw_invalid_setting(text, "a valid timeout", "Use a positive integer number of seconds: 60");
  return seconds;
}

}  // namespace

// Add each new setting to cmake/detail/settings.cmake and docs/cmake.md too. A unit test compares them with this table.
constexpr Setting kSettings[] = {
    {"AUTO_ARCH_GPUS", "--gpus", "LIST", nullptr, "detect", JobPropagation::PerJob,
     "detect, 8.6, H100, Ampere, 8.0+, portable, @gpus.csv",
     [](const SettingText& text, Settings& settings) { settings.gpus = text.value; }},
    {"AUTO_ARCH_IF_NO_GPU", "--if-no-gpu", "LIST", nullptr, "portable", JobPropagation::PerJob,
     "The GPU list to use if `detect` finds no GPU",
     [](const SettingText& text, Settings& settings) { settings.if_no_gpu = text.value; }},
    {"AUTO_ARCH_DRIVER", "--driver", "V", nullptr, "", JobPropagation::PerJob,
     "The oldest driver on the named GPUs: 535.129.03 or 12.2",
     [](const SettingText& text, Settings& settings) { settings.driver = parse_driver_setting(text); }},
    {"AUTO_ARCH_MINIMUM", "--minimum", "CC", nullptr, "", JobPropagation::Inherited,
     "The oldest compute capability that the code supports",
     [](const SettingText& text, Settings& settings) { settings.minimum = parse_capability_setting(text); }},
    {"AUTO_ARCH_FEATURES", "--features", "KIND", nullptr, "baseline", JobPropagation::Inherited, kFeatureSyntax,
     [](const SettingText& text, Settings& settings) { settings.features = parse_features_setting(text); }},
    {"AUTO_ARCH_PTX", "--no-ptx", nullptr, "OFF", "ON", JobPropagation::Inherited,
     "No PTX beyond what a planned GPU needs",
     [](const SettingText& text, Settings& settings) { settings.ptx = parse_boolean_setting(text); }},
    {"AUTO_ARCH_COMPRESS", "--compress", "MODE", nullptr, "OFF", JobPropagation::Inherited,
     "Compress the GPU code: OFF, ON or size",
     [](const SettingText& text, Settings& settings) { settings.compression = parse_compression_setting(text); }},
    {"AUTO_ARCH_STRICT", "--strict", nullptr, "ON", "OFF", JobPropagation::Inherited,
     "Fail if no GPU is detected, or if one is skipped",
     [](const SettingText& text, Settings& settings) { settings.strict = parse_boolean_setting(text); }},
    {"AUTO_ARCH_TIMEOUT", "--timeout", "SECONDS", nullptr, "20", JobPropagation::Inherited,
     "The timeout for the driver query",
     [](const SettingText& text, Settings& settings) { settings.timeout_seconds = parse_timeout_setting(text); }},
    {},
};

Settings::Settings() {
  const Toolkit empty_toolkit;
  for (const Setting* setting = kSettings; setting->name != nullptr; ++setting) {
    if (*setting->default_value != '\0') setting->parse({setting->default_value, setting->name, empty_toolkit}, *this);
  }
}

const Setting& find_setting(std::string_view name) {
  for (const Setting* setting = kSettings; setting->name != nullptr; ++setting) {
    if (setting->name == name) return *setting;
  }
  throw_error(ExitCode::BadInput, {sanitize_for_terminal(name), " is not a setting.\n  Run CMake again."});
}

void apply_setting(Settings& settings, std::string_view name, const SettingText& text) {
  if (text.value.empty()) return;
  find_setting(name).parse(text, settings);
  settings.records = str_cat({name, "=", text.value, kRecordSeparator, settings.records});
}

std::string_view get_setting_text(const Settings& settings, std::string_view name) {
  return get_record_value(settings.records, name);
}

std::string format_setting_option(const Settings& settings, std::string_view name) {
  return settings.caller == Caller::CMake ? str_cat({"-D", name, "="}) : str_cat({find_setting(name).flag, " "});
}

}  // namespace cuda_arch
