#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <ostream>
#include <utility>

#include "cli/util/formatters.h"
#include "probe/base/error.h"
#include "probe/gpu_list/gpu_list.h"
#include "probe/plan/user_list.h"

namespace cuda_arch {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// GoogleTest calls this function to print a version in a failure message.
template <class Tag>
void PrintTo(VersionNumber<Tag> version, std::ostream* stream) {
  *stream << format_version(version);
}

/// Returns a toolkit with the targets of the CUDA `version`, such as "13.0".
inline Toolkit make_test_toolkit(std::string_view version) {
  const std::optional<CudaVersion> parsed = parse_cuda_version(version);
  if (!parsed) throw_error(ExitCode::BadInput, std::format("\"{}\" is not a CUDA version.", version));
  return make_toolkit_from_table(*parsed);
}

/// Parses a CUDA_ARCHITECTURES value, such as "80-real;90".
inline ArchSet parse_test_targets(std::string_view list) { return parse_cmake_list(list, "a test", {}); }

inline Gpus parse_test_gpus(std::string_view list, std::string_view toolkit = "13.0", std::string_view driver = "",
                            Platform platform = Platform::X86_64) {
  return parse_gpu_list(list, {make_test_toolkit(toolkit), platform, parse_driver(driver)}).gpus;
}

/// apply_test_setting("MINIMUM", "8.9") returns `settings` with AUTO_ARCH_MINIMUM=8.9.
inline Settings apply_test_setting(std::string_view name, std::string_view value, Settings settings = {}) {
  const std::string variable = std::format("AUTO_ARCH_{}", name);
  apply_setting(settings, variable, {value, variable, make_newest_toolkit()});
  return settings;
}

inline Settings apply_test_platform(Platform platform, Settings settings = {}) {
  settings.platform = platform;
  return settings;
}

inline Plan make_test_plan(std::string_view list, std::string_view toolkit, const Settings& settings = {},
                           std::string_view driver = "") {
  return make_plan(parse_test_gpus(list, toolkit, driver, settings.platform), make_test_toolkit(toolkit), settings);
}

/// Returns "exit 2: MESSAGE" if `action` throws `Error`, or else "no error".
inline std::string capture_error(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return std::format("exit {}: {}", std::to_underlying(error.exit_code), error.message);
  }
  return "no error";
}

}  // namespace cuda_arch
