#include "probe/plan/compression.h"
#include "probe/plan/plan_format.h"
#include "probe/plan/torch_list.h"
#include "tests/unit/support.h"

namespace cuda_arch {
namespace {

std::string format_planned_targets(std::string_view list, std::string_view toolkit, const Settings& settings = {}) {
  return format_cmake_targets(make_test_plan(list, toolkit, settings).images);
}

TEST(Compatibility, FollowsDriverLoadRules) {
  struct CompatibilityCase {
    std::string_view image;
    ComputeCapability gpu;
    Compatibility expected;
    std::optional<CudaVersion> driver{};
  };
  const CompatibilityCase cases[] = {
      {"80-real", {8, 6}, Compatibility::Yes},
      {"86-real", {8, 0}, Compatibility::No},
      {"80-real", {9, 0}, Compatibility::No},
      {"75-virtual", {12, 0}, Compatibility::Yes},
      {"120-virtual", {10, 0}, Compatibility::No},
      {"90a-real", {9, 0}, Compatibility::Yes},
      {"90a-virtual", {10, 0}, Compatibility::No},
      {"120a-real", {12, 1}, Compatibility::No},
      {"100f-real", {10, 7}, Compatibility::Yes},
      {"100f-virtual", {12, 0}, Compatibility::No},
      {"103f-real", {10, 0}, Compatibility::No},
      {"120-real", {12, 1}, Compatibility::Yes},
      {"70-real", {7, 2}, Compatibility::No},
      {"72-real", {7, 5}, Compatibility::No},
      {"87-real", {8, 9}, Compatibility::No},
      {"80-real", {8, 7}, Compatibility::No, CudaVersion{12, 6}},
      {"80-real", {8, 7}, Compatibility::Disputed, CudaVersion{13, 0}},
      {"80-virtual", {8, 7}, Compatibility::Yes},
      {"100-real", {10, 1}, Compatibility::No},
      {"100f-real", {10, 1}, Compatibility::No},
      {"101-real", {10, 3}, Compatibility::No},
      {"101a-real", {11, 0}, Compatibility::Yes},
      {"103-virtual", {11, 0}, Compatibility::No, CudaVersion{12, 9}},
      {"103-virtual", {11, 0}, Compatibility::Yes, CudaVersion{13, 0}},
  };
  for (const auto& [image, gpu, expected, driver] : cases) {
    EXPECT_EQ(get_compatibility(parse_test_targets(image).at(0), gpu, driver), expected)
        << std::format("{} on {}", image, gpu);
  }
}

TEST(Plan, ExpandsGroupsAndPresets) {
  EXPECT_EQ(format_planned_targets("portable", "12.9"),
            "50-real;60-real;70-real;75-real;80-real;86-real;90-real;100-real;120-real;120-virtual");
  EXPECT_EQ(format_planned_targets("portable", "13.0", apply_test_setting("MINIMUM", "8.9")),
            "89-real;90-real;100-real;120-real;120-virtual");
  EXPECT_EQ(format_planned_targets("portable", "13.0", apply_test_platform(Platform::Aarch64)),
            "75-real;80-real;86-real;87-real;88-real;90-real;100-real;110-real;120-real;120-virtual");
  EXPECT_EQ(format_planned_targets("all-major", "13.0"), "75-real;80-real;90-real;100-real;120-real;120-virtual");
  EXPECT_EQ(format_planned_targets("all", "12.4"),
            "50-real;52-real;60-real;61-real;70-real;75-real;80-real;86-real;89-real;90-real;90-virtual");
  EXPECT_EQ(format_planned_targets("Blackwell", "13.0"), "100-real;103-real;120-real;121-real;121-virtual");
  EXPECT_EQ(format_planned_targets("8.9+", "12.4"), "89-real;90-real;90-virtual");
  EXPECT_THAT(make_test_plan("Pascal;Ampere", "13.0").notes, HasSubstr("6.0 (Pascal), 6.1 (Pascal)"));
  EXPECT_THAT(make_test_plan("portable", "13.0", apply_test_setting("MINIMUM", "8.9")).notes, HasSubstr("minimum 8.9"));
  EXPECT_THAT(capture_error([] { make_test_plan("Pascal", "13.0"); }), AllOf(HasSubstr("exit 1"), HasSubstr("12.9")));
}

TEST(Plan, AppliesSuffixes) {
  EXPECT_EQ(format_planned_targets("90a", "13.0"), "90a-real;90-virtual");
  EXPECT_EQ(format_planned_targets("86-virtual", "13.0"), "86-virtual");
  EXPECT_EQ(format_planned_targets("8.0+PTX 8.6", "13.0"), "80-real;80-virtual;86-real;86-virtual");
  EXPECT_EQ(format_planned_targets("100;10.0f", "13.0"), "100f-real;100-virtual");
  EXPECT_EQ(format_planned_targets("B200;RTX 5090", "13.0", apply_test_setting("FEATURES", "specific")),
            "100a-real;100-virtual;120a-real;120-virtual");
  EXPECT_THAT(capture_error([] { make_test_plan("100f", "12.8"); }), HasSubstr("CUDA 12.9 or newer"));
}

TEST(Plan, SkipsOnlyDetectedGpus) {
  const Gpus detected = {{"GTX 1080 Ti", {6, 1}, GpuOrigin::Detected}, {"RTX 3080", {8, 6}, GpuOrigin::Detected}};
  const Plan plan = make_plan(detected, make_test_toolkit("13.0"), {});
  EXPECT_EQ(format_cmake_targets(plan.images), "86-real;86-virtual");
  EXPECT_THAT(plan.warnings, AllOf(HasSubstr("skipped"), HasSubstr("GTX 1080 Ti"), HasSubstr("12.9")));
  EXPECT_THAT(
      capture_error([&] { make_plan(detected, make_test_toolkit("13.0"), apply_test_setting("STRICT", "ON")); }),
      HasSubstr("exit 1"));
  EXPECT_THAT(capture_error([&] { make_plan({detected[0]}, make_test_toolkit("13.0"), {}); }), HasSubstr("exit 1"));
}

TEST(Plan, ChecksDriverVersion) {
  EXPECT_THAT(make_test_plan("H100", "12.9", {}, "12.4").notes, HasSubstr("222"));
  EXPECT_THAT(capture_error([] { make_test_plan("90-virtual", "12.9", {}, "12.4"); }),
              AllOf(HasSubstr("222"), HasSubstr("R575")));
  EXPECT_THAT(capture_error([] { make_test_plan("H100", "13.0", {}, "550.54.14"); }),
              AllOf(HasSubstr("H100"), HasSubstr("CUDA 13.0"), HasSubstr("550.54.14"), HasSubstr("R580")));
  EXPECT_THAT(make_test_plan("RTX 5090", "12.4").warnings, HasSubstr("12.8"));
  EXPECT_EQ(format_planned_targets("RTX 5090", "12.4", apply_test_setting("PTX", "OFF")), "90-virtual");
}

TEST(Plan, FormatsTargetsForOtherTools) {
  const ArchSet targets = parse_test_targets("80-real;90a-real;90-virtual");
  EXPECT_EQ(format_capability_numbers(targets), "80;90");
  EXPECT_EQ(format_cmake_architectures(parse_test_targets("80-real;86;90-virtual"), make_test_toolkit("13.0")),
            "80-real;86;90-virtual");
  EXPECT_EQ(format_gencode_flags(parse_test_targets("86"), " "),
            "-gencode=arch=compute_86,code=sm_86 -gencode=arch=compute_86,code=compute_86");
  Toolkit clang;
  clang.clang = true;
  EXPECT_EQ(format_cmake_architectures(targets, clang), "80-real;90;90a-real");
}

TEST(Plan, AddsPtxOfNearestLowerArchitecture) {
  EXPECT_EQ(format_planned_targets("T4,A100,RTX 5090", "13.0"), "75-real;80-real;80-virtual;120-real;120-virtual");
  EXPECT_EQ(format_planned_targets("T4,H100,RTX 5090", "13.0"),
            "75-real;75-virtual;90-real;90-virtual;120-real;120-virtual");
}

TEST(Plan, BuildsRequiredTargetsWithoutBaseline) {
  const Settings settings = apply_test_setting("FEATURES", "120a;121a");
  EXPECT_EQ(format_planned_targets("RTX 5090", "13.0", settings), "120a-real");
  EXPECT_EQ(format_planned_targets("RTX 3080,RTX 5090", "13.0", settings), "86-real;86-virtual;120a-real");
  EXPECT_EQ(format_planned_targets("portable", "13.0", settings),
            "75-real;80-real;86-real;90-real;100-real;100-virtual;120a-real;121a-real");
  EXPECT_EQ(format_planned_targets("B200,RTX 5090", "13.0", apply_test_setting("FEATURES", "Family, 12.0a")),
            "100f-real;100-virtual;120a-real");
  for (const char* invalid : {"120", "80a", "91a", "100a;100f"}) {
    EXPECT_THAT(capture_error([&] { apply_test_setting("FEATURES", invalid); }), HasSubstr("120a;121a")) << invalid;
  }
}

TEST(Plan, ProducesValidTorchList) {
  EXPECT_EQ(make_torch_list(make_test_plan("A100,90a", "13.0")).list, "8.0;9.0a;9.0+PTX");
  EXPECT_EQ(make_torch_list(make_test_plan("H100", "11.7")).list, "8.6+PTX");
  EXPECT_EQ(make_torch_list(make_test_plan("100f", "13.0", apply_test_setting("PTX", "OFF"))).list, "10.0");
  EXPECT_EQ(make_torch_list(make_test_plan("Jetson AGX Thor", "12.9")).list, "10.0+PTX");
  EXPECT_EQ(make_torch_list(make_test_plan("B200,B300", "13.0", apply_test_setting("FEATURES", "100f;103f"))).list,
            "10.0a;10.3a");
  EXPECT_THAT(make_torch_list(make_test_plan("Jetson AGX Thor", "12.9", {}, "12.8")).problem, HasSubstr("Thor"));
}

TEST(Plan, RequiresDriverSupportForCompressionMode) {
  const Settings size_mode = apply_test_setting("COMPRESS", "size");
  EXPECT_EQ(format_compression_flags(make_test_plan("T4", "12.9", apply_test_setting("COMPRESS", "on"), "535.54"), " "),
            "-Xfatbin=-compress-all");
  EXPECT_THAT(format_compression_flags(make_test_plan("T4", "12.9", size_mode, "550.54"), " "),
              HasSubstr("--compress-mode=size"));
  EXPECT_THAT(capture_error([&] { format_compression_flags(make_test_plan("T4", "12.9", size_mode, "535.54"), " "); }),
              HasSubstr("R550"));
  EXPECT_THAT(capture_error([&] { format_compression_flags(make_test_plan("T4", "12.4", size_mode), " "); }),
              HasSubstr("12.8"));
}

TEST(UserList, IsCheckedAndNotModified) {
  const auto make_user_plan = [](std::string_view list, const Gpus& gpus) {
    return make_plan_from_user_list(parse_test_targets(list), "the list", gpus, make_test_toolkit("13.0"), {});
  };
  EXPECT_THAT(make_user_plan("80-real", {{"T4", {7, 5}, GpuOrigin::Detected}}).warnings, HasSubstr("Add 75-real"));
  EXPECT_THAT(capture_error([&] { make_user_plan("80-real", parse_test_gpus("T4")); }), HasSubstr("exit 1"));
  EXPECT_THAT(capture_error([&] { make_user_plan("70", {}); }), HasSubstr("the last version that supports it is 12.9"));
  EXPECT_THAT(capture_error([&] { make_user_plan("100;100f", {}); }), HasSubstr("nvcc rejects"));
  EXPECT_THAT(capture_error([] { parse_test_targets("8.6"); }), HasSubstr("does not accept \"8.6\""));
  EXPECT_EQ(make_user_plan("80-real", parse_test_gpus("A10")).warnings, "");
}

}  // namespace
}  // namespace cuda_arch
