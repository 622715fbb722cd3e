#include "probe/audit/audit.h"
#include "probe/audit/target_overrides.h"
#include "tests/unit/support.h"

namespace cuda_arch {
namespace {

OverridingTarget make_library(std::string_view architectures, std::string_view flags = "") {
  OverridingTarget overriding;
  overriding.target.name = "lib";
  overriding.target.architectures = architectures;
  overriding.target.has_cuda_source = true;
  overriding.target.in_default_build = true;
  overriding.compiles_cuda = true;
  overriding.flags = flags;
  return overriding;
}

// Returns "error: MESSAGE", "warning: MESSAGE" or an empty string.
std::string run_audit(const OverridingTarget& overriding, std::string_view gpus = "RTX 3080") {
  AuditResult audit;
  audit_target(ProjectFile(""), overriding, make_test_plan(gpus, "13.0"), audit);
  if (!audit.errors.empty()) return "error: " + audit.errors.format_messages();
  return audit.warnings.empty() ? "" : "warning: " + audit.warnings.format_messages();
}

TEST(Audit, RejectsTargetWithoutImageForPlannedGpu) {
  EXPECT_THAT(run_audit(make_library("90")), AllOf(HasSubstr("error:"), HasSubstr("RTX 3080")));
  EXPECT_THAT(run_audit(make_library("OFF", "-gencode arch=compute_75,code=sm_75")), HasSubstr("error 209"));
}

TEST(Audit, RejectsArchitectureUnsupportedByCompiler) {
  EXPECT_THAT(run_audit(make_library("70;86")), HasSubstr("has no target sm_70"));
}

TEST(Audit, WarnsAboutUnsupportedPresetMember) {
  EXPECT_THAT(run_audit(make_library("80"), "portable"), HasSubstr("warning:"));
}

TEST(Audit, AcceptsCompatibleArchitectures) {
  EXPECT_EQ(run_audit(make_library("80-real")), "");
  EXPECT_EQ(run_audit(make_library("90", "-arch=sm_75")), "");
}

TEST(Audit, DefersUncertainCasesToPostLinkCheck) {
  EXPECT_EQ(run_audit(make_library("90", "$<$<CONFIG:Debug>:-arch=sm_86>")), "");
  EXPECT_EQ(run_audit(make_library("90", "--options-file more.txt")), "");
  OverridingTarget excluded = make_library("90");
  excluded.target.in_default_build = false;
  EXPECT_EQ(run_audit(excluded), "");
}

TEST(TargetOverride, RequestsPtxByFlagForDeviceLto) {
  const TargetOverride lto_override = make_device_lto_override(make_test_plan("A100,H100", "13.0"));
  EXPECT_EQ(format_cmake_targets(lto_override.architectures), "80-real;90-real");
  EXPECT_EQ(format_cmake_targets(lto_override.ptx_by_flag), "90-virtual");
}

TEST(TargetOverride, AddsParentTargetsThatMeetMinimum) {
  const Plan plan = make_test_plan("H100", "13.0", apply_test_setting("MINIMUM", "8.0"));
  EXPECT_EQ(format_cmake_targets(extend_plan(plan, parse_test_targets("75-real;80-real")).architectures),
            "80-real;90-real;90-virtual");
}

}  // namespace
}  // namespace cuda_arch
