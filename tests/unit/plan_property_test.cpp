#include <algorithm>
#include <format>
#include <random>
#include <regex>

#include "probe/plan/restriction.h"
#include "probe/plan/torch_list.h"
#include "tests/unit/support.h"

namespace cuda_arch {
namespace {

using Capabilities = std::vector<ComputeCapability>;

struct PlanSample {
  std::string_view toolkit;
  Settings settings;
  Capabilities gpus;  ///< In ascending order.
};

// Returns a GPU list in which each item has a random format and separator.
std::string format_random_gpu_list(const Capabilities& gpus, std::mt19937& random) {
  std::string list;
  for (const ComputeCapability cc : gpus) {
    const int number = to_arch_number(cc);
    const std::string items[] = {format_version(cc), std::to_string(number), std::format("sm_{}", number),
                                 std::format(" COMPUTE_{}", number), std::format("\"{}\"", cc)};
    const char* const separators[] = {";", ",", " ", "\n", " ;\r\n"};
    list += items[random() % std::size(items)];
    list += separators[random() % std::size(separators)];
  }
  return list;
}

// Calls `check` with about 3000 valid plans, generated from a fixed seed.
void for_each_plan(const std::function<void(const PlanSample&, const Plan&, std::mt19937&)>& check) {
  std::mt19937 random(20260101);
  const std::vector<std::string_view> toolkits = {"10.2", "11.0", "11.4", "11.8", "12.0", "12.4",
                                                  "12.8", "12.9", "13.0", "13.4", "13.5"};
  const std::vector<std::string_view> features = {"baseline", "family", "specific"};
  for (int iteration = 0; iteration < 3000; ++iteration) {
    const std::string_view toolkit = toolkits[random() % toolkits.size()];
    PlanSample sample{toolkit, apply_test_setting("FEATURES", features[random() % features.size()]), {}};
    sample.settings.platform = random() % 2 == 0 ? Platform::X86_64 : Platform::Aarch64;
    const ComputeCapability oldest = make_test_toolkit(toolkit).targets[0].cc;
    for (const Architecture& architecture : kArchitectures) {
      if (architecture.cc >= oldest && random() % 6 == 0) sample.gpus.push_back(architecture.cc);
    }
    if (sample.gpus.empty()) continue;
    const std::string list = format_random_gpu_list(sample.gpus, random);
    SCOPED_TRACE(std::format("{} with {}", list, toolkit));
    check(sample, make_test_plan(list, toolkit, sample.settings), random);
  }
}

void expect_compatible_target(const ArchSet& targets, ComputeCapability cc) {
  EXPECT_TRUE(find_best_target(targets, cc)) << std::format("{} in {}", cc, format_cmake_targets(targets));
}

TEST(PlanProperty, SupportsEachGpuWithTargetsThatCompile) {
  for_each_plan([](const PlanSample& sample, const Plan& plan, std::mt19937& /*random*/) {
    for (const ComputeCapability cc : sample.gpus) expect_compatible_target(plan.images, cc);
    EXPECT_EQ(explain_unsupported_targets(plan.images, plan.toolkit), "");
  });
}

TEST(PlanProperty, SupportsEveryGpuNewerThanOldestPlanned) {
  for_each_plan([](const PlanSample& sample, const Plan& plan, std::mt19937& /*random*/) {
    expect_compatible_target(plan.images, {99, 0});
    // Thor is 10.1 or 11.0 depending on the toolkit, so it can be below or above 10.3.
    const ComputeCapability oldest = std::max(sample.gpus[0], get_toolkit_capability(plan.toolkit, sample.gpus[0]));
    for (const Architecture& architecture : kArchitectures) {
      const bool is_on_platform = !is_jetson(architecture.cc) || sample.settings.platform == Platform::Aarch64;
      if (architecture.cc >= oldest && is_on_platform) expect_compatible_target(plan.images, architecture.cc);
    }
  });
}

TEST(PlanProperty, PtxFallbackIsHighestPlannedArchitectureBelowGpu) {
  for_each_plan([](const PlanSample& /*sample*/, const Plan& plan, std::mt19937& /*random*/) {
    for (const ComputeCapability cc :
         Capabilities{{6, 1}, {7, 0}, {7, 5}, {8, 0}, {8, 9}, {9, 0}, {10, 0}, {10, 3}, {12, 0}}) {
      const std::optional<ArchTarget> best = find_best_target(plan.images, cc);
      if (!best || best->kind != ImageKind::Ptx) continue;
      for (const ArchTarget image : plan.images) {
        EXPECT_FALSE(image.cc > best->cc && image.cc <= cc)
            << std::format("{} in {}", cc, format_cmake_targets(plan.images));
      }
    }
  });
}

TEST(PlanProperty, TorchListIsValidAndSupportsEachGpu) {
  const std::regex pattern(
      R"((3\.[57]|5\.[023]|6\.[012]|7\.[025]|8\.[0679]|(9\.0|10\.[03]|11\.0|12\.[01])a?)(\+PTX)?)");
  for_each_plan([&pattern](const PlanSample& sample, const Plan& plan, std::mt19937& /*random*/) {
    const TorchList torch = make_torch_list(plan);
    ASSERT_EQ(torch.list.empty(), (sample.gpus[0] < ComputeCapability{3, 5})) << torch.problem;
    if (torch.list.empty()) return;
    ArchSet built;
    for (std::string_view rest = torch.list; !rest.empty();) {
      const std::string entry(consume_token(rest, ";"));
      EXPECT_TRUE(std::regex_match(entry, pattern)) << entry;
      const ArchSpec spec = parse_arch_spec(entry).value_or(ArchSpec());
      insert_target(built, {spec.cc, spec.suffix});
      if (spec.ptx) insert_target(built, {spec.cc, spec.suffix, ImageKind::Ptx});
    }
    EXPECT_EQ(explain_unsupported_targets(built, plan.toolkit), "");
    for (const ComputeCapability cc : sample.gpus) expect_compatible_target(built, cc);
  });
}

TEST(PlanProperty, RequiredSuffixExcludesBaselineTarget) {
  for_each_plan([](const PlanSample& sample, const Plan& /*plan*/, std::mt19937& random) {
    const Settings settings = apply_test_setting("FEATURES", "90a;100f;120a", sample.settings);
    const Plan plan = make_test_plan(format_random_gpu_list(sample.gpus, random), sample.toolkit, settings);
    const Capabilities suffixed = {{9, 0}, {10, 0}, {12, 0}};
    for (const ArchTarget image : plan.images)
      EXPECT_FALSE(image.suffix == 0 && std::ranges::contains(suffixed, image.cc));
    for (const ComputeCapability cc : sample.gpus) expect_compatible_target(plan.images, cc);
  });
}

TEST(PlanProperty, IgnoresOrderFormatAndDuplicates) {
  for_each_plan([](const PlanSample& sample, const Plan& plan, std::mt19937& random) {
    Capabilities shuffled = sample.gpus;
    shuffled.push_back(sample.gpus[0]);
    std::ranges::shuffle(shuffled, random);
    const Plan shuffled_plan =
        make_test_plan(format_random_gpu_list(shuffled, random), sample.toolkit, sample.settings);
    EXPECT_EQ(format_cmake_targets(shuffled_plan.images), format_cmake_targets(plan.images));
  });
}

TEST(PlanProperty, RestrictionRetainsGpusAtOrAboveMinimum) {
  static constexpr ComputeCapability kMinimum{7, 5};
  for_each_plan([](const PlanSample& sample, const Plan& plan, std::mt19937& /*random*/) {
    const Plan restricted = restrict_plan(plan, {.minimum = kMinimum});
    for (const ComputeCapability cc : sample.gpus) {
      const std::optional<ArchTarget> best = find_best_target(restricted.images, cc);
      EXPECT_EQ(best && best->cc >= kMinimum, cc >= kMinimum) << format_version(cc);
    }
  });
}

}  // namespace
}  // namespace cuda_arch
