#include "probe/plan/restriction.h"

#include "probe/audit/inject.h"
#include "probe/plan/stored_plan.h"
#include "tests/unit/support.h"

namespace cuda_arch {
namespace {

std::string format_restricted_plan(const Plan& plan, const Restriction& restriction) {
  return format_cmake_targets(restrict_plan(deserialize_plan(serialize_plan(plan)), restriction).images);
}

TEST(Restriction, AppliesMinimumAndOnly) {
  const Plan plan = make_test_plan("A100,H100", "13.0");
  EXPECT_EQ(format_restricted_plan(plan, {}), "80-real;90-real;90-virtual");
  EXPECT_EQ(format_restricted_plan(plan, {.minimum = ComputeCapability{8, 6}}), "90-real;90-virtual");
  EXPECT_EQ(format_restricted_plan(plan, {.only = parse_test_targets("90a-real")}), "90a-real");
  EXPECT_EQ(format_restricted_plan(plan, {.only = parse_test_targets("100a-real")}), "");
  EXPECT_EQ(format_restricted_plan(plan, {.minimum = ComputeCapability{9, 0}, .features = "specific"}),
            "90a-real;90-virtual");
  EXPECT_EQ(format_restricted_plan(make_test_plan("A10", "13.0"), {.only = parse_test_targets("80-real;90-real")}),
            "80-real;80-virtual");
  EXPECT_EQ(format_restricted_plan(make_test_plan("portable", "13.0"), {.minimum = ComputeCapability{8, 9}}),
            "89-real;90-real;100-real;120-real;120-virtual");
  EXPECT_EQ(
      format_restricted_plan(make_test_plan("portable", "13.0"), {.only = parse_test_targets("100f-real;103a-real")}),
      "100f-real;103a-real");
  EXPECT_EQ(format_restricted_plan(make_test_plan("RTX 5090", "12.4"), {.minimum = ComputeCapability{10, 0}}), "");
  EXPECT_EQ(format_restricted_plan(make_plan_from_user_list(parse_test_targets("75;80-real;90"), "a list", {},
                                                            make_test_toolkit("13.0"), {}),
                                   {.minimum = ComputeCapability{8, 0}}),
            "80-real;90-real;90-virtual");
}

std::string format_single_target(std::string_view gpus, ImageKind kind) {
  const std::optional<ArchTarget> target = find_single_target(make_test_plan(gpus, "13.0"), kind);
  return target ? format_cmake_target(*target) : "none";
}

TEST(Restriction, FindsSingleTargetCompatibleWithEveryGpu) {
  EXPECT_EQ(format_single_target("A100,H100", ImageKind::Ptx), "80-virtual");
  EXPECT_EQ(format_single_target("A100,A10", ImageKind::Cubin), "80-real");
  EXPECT_EQ(format_single_target("A100,H100", ImageKind::Cubin), "none");
}

TEST(Restriction, AppliesMaximumAndFeatures) {
  const Plan plan = make_test_plan("T4,A100,H100,RTX 5090", "13.0");
  EXPECT_EQ(format_restricted_plan(plan, {.maximum = {8, 6}}), "75-real;80-real;80-virtual");
  EXPECT_EQ(format_restricted_plan(plan, {.minimum = ComputeCapability{8, 0}, .maximum = {9, 0}}),
            "80-real;90-real;90-virtual");
  EXPECT_EQ(format_restricted_plan(plan, {.maximum = {7, 0}}), "");
  EXPECT_EQ(format_restricted_plan(plan, {.minimum = ComputeCapability{9, 0}, .features = "120a"}),
            "90-real;90-virtual;120a-real");
  const Plan user_plan =
      make_plan_from_user_list(parse_test_targets("80;120"), "a list", {}, make_test_toolkit("13.0"), {});
  EXPECT_EQ(format_restricted_plan(user_plan, {.maximum = {9, 0}}), "80-real;80-virtual");
  EXPECT_EQ(format_restricted_plan(user_plan, {.minimum = ComputeCapability{9, 0}, .features = "120a"}),
            "120a-real;120a-virtual");
}

std::string format_injected_plan(std::string_view gpus, std::string_view project_list) {
  return format_cmake_targets(
      make_injected_plan(make_test_plan(gpus, "13.0"), parse_test_targets(project_list)).images);
}

TEST(Injection, PreservesSuffixedTargets) {
  EXPECT_EQ(format_injected_plan("RTX 5090", "70;80"), "120-real;120-virtual");
  EXPECT_EQ(format_injected_plan("RTX 5090", "80;90a-real"), "90a-real;120-real;120-virtual");
  EXPECT_TRUE(make_injected_plan(make_test_plan("RTX 5090", "13.0"), parse_test_targets("90a")).gpus.empty());
}

TEST(Injection, OmitsBaselineTargetListedOnlyWithSuffix) {
  EXPECT_EQ(format_injected_plan("A100,RTX 5090", "75;120a-real"), "80-real;80-virtual;120a-real");
  EXPECT_EQ(format_injected_plan("RTX 5090", "75;120a-real"), "120a-real");
  EXPECT_EQ(format_injected_plan("RTX 5090", "120a-real;120"), "120-real;120a-real;120-virtual");
  EXPECT_EQ(format_injected_plan("portable", "75;120a-real"),
            "75-real;80-real;86-real;90-real;100-real;100-virtual;120a-real");
}

}  // namespace
}  // namespace cuda_arch
