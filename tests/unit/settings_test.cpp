#include <format>
#include <regex>

#include "probe/base/file.h"
#include "probe/plan/stored_plan.h"
#include "tests/unit/support.h"

namespace cuda_arch {
namespace {

std::string read_source_file(std::string_view path) {
  return read_text_file(std::format("{}/{}", CUDA_ARCH_AUTO_SOURCE, path));
}

std::vector<const Setting*> get_all_settings() {
  std::vector<const Setting*> settings;
  for (const Setting* setting = kSettings; setting->name != nullptr; ++setting) settings.push_back(setting);
  return settings;
}

TEST(Settings, CMakeModuleListsSameNamesAsTable) {
  const std::string code = read_source_file("cmake/detail/settings.cmake");
  const size_t start = code.find("function(_cuda_arch_auto_get_plan_setting_names");
  const std::string body = code.substr(start, code.find("endfunction", start) - start);
  const std::regex name_pattern("AUTO_ARCH_[A-Z_]+");
  const std::vector<std::string> cmake_names(std::sregex_token_iterator(body.begin(), body.end(), name_pattern), {});
  std::vector<std::string> table_names;
  for (const Setting* setting : get_all_settings()) table_names.emplace_back(setting->name);
  EXPECT_EQ(cmake_names, table_names);
}

TEST(Settings, DocsListEachFlagAndDefault) {
  const std::string page = read_source_file("docs/cmake.md");
  for (const Setting* setting : get_all_settings()) {
    const std::string default_cell =
        *setting->default_value != '\0' ? std::format("`{}` ", setting->default_value) : "";
    EXPECT_TRUE(page.contains(std::format("| `{}` | `{}` | {}|", setting->name, setting->flag, default_cell)))
        << setting->name;
  }
}

TEST(Settings, RoundTripThroughStoredPlan) {
  const Settings settings =
      apply_test_setting("MINIMUM", "8.0", apply_test_setting("PTX", "no", apply_test_setting("TIMEOUT", "7")));
  const Settings loaded = deserialize_plan(serialize_plan(make_test_plan("H100", "13.0", settings))).settings;
  EXPECT_EQ(loaded.minimum, (ComputeCapability{8, 0}));
  EXPECT_FALSE(loaded.ptx);
  EXPECT_EQ(loaded.timeout_seconds, 7);
}

}  // namespace
}  // namespace cuda_arch
