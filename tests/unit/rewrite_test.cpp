#include "cli/build/rewrite.h"

#include "cli/build/torch_arch_list.h"
#include "tests/unit/support.h"
#include "verify/link/link_line.h"

namespace cuda_arch {
namespace {

NvccCall parse_test_call(std::string_view line, const std::string& options_file = "") {
  return parse_nvcc({split_response_file(line)}, [&](const std::string& /*path*/) { return options_file; }, "copy");
}

std::string format_rewritten_command(const NvccCall& call, std::string_view gpus, bool add_project_targets = false) {
  const Plan plan = make_test_plan(gpus, "13.0", apply_test_setting("PTX", "OFF"));
  std::string line;
  for (const std::string& argument :
       rewrite_command(call, get_planned_targets(call, plan, add_project_targets), plan).arguments)
    append_list_item(line, " ", argument);
  return line;
}

constexpr const char* kSm86Flag = "-gencode=arch=compute_86,code=sm_86";

TEST(Rewrite, PreservesValuesOfOtherOptions) {
  EXPECT_EQ(format_rewritten_command(parse_test_call("-Xptxas -arch=sm_70 -arch sm_70 -I -code -c a.cu"), "8.6"),
            std::string(kSm86Flag) + " -Xptxas -arch=sm_70 -I -code -c a.cu");
}

TEST(Rewrite, AcceptsGencodeKeysInAnyOrder) {
  EXPECT_EQ(parse_test_call("--generate-code code=sm_80,arch=compute_75 a.cu").arch_flags.images,
            parse_test_targets("80-real"));
}

TEST(Rewrite, CopiesOnlyOptionsFilesWithArchitectureFlags) {
  EXPECT_EQ(format_rewritten_command(parse_test_call("-optf f a.cu", "-O2\n-arch=sm_70"), "8.6"),
            std::string(kSm86Flag) + " --options-file copy0 a.cu");
  EXPECT_EQ(parse_test_call("-optf f a.cu", R"(-DA="b c" -arch sm_70)").options_file_copies.at("copy0"),
            R"(-DA="b c")");
  EXPECT_EQ(format_rewritten_command(parse_test_call("-optf f a.cu", "-O2"), "8.6"),
            std::string(kSm86Flag) + " -optf f a.cu");
}

TEST(Rewrite, AddKeepsTargetsThatToolkitSupports) {
  const NvccCall call = parse_test_call("-gencode arch=compute_70,code=sm_70 -gencode arch=compute_80,code=sm_80 a.cu");
  EXPECT_EQ(get_planned_targets(call, make_test_plan("9.0", "13.0"), true), parse_test_targets("80-real;90"));
}

TEST(Rewrite, KeepsSuffixedTargetsForPlannedGpus) {
  const NvccCall call =
      parse_test_call("-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a a.cu");
  EXPECT_FALSE(keeps_project_targets(call));
  EXPECT_EQ(get_planned_targets(call, make_test_plan("9.0", "13.0"), false), parse_test_targets("90;90a-real"));
  EXPECT_EQ(get_planned_targets(call, make_test_plan("8.6", "13.0"), false), parse_test_targets("86"));
  EXPECT_TRUE(keeps_project_targets(parse_test_call("-arch=sm_90a a.cu")));
}

TEST(Rewrite, RetryTargetsIncludeNewerPlannedGpus) {
  const Plan plan = make_test_plan("7.5,12.0", "13.0");
  const NvccCall call = parse_test_call("-gencode arch=compute_80,code=sm_80 -c a.cu");
  EXPECT_EQ(get_retry_targets(call, plan, plan.images), parse_test_targets("80-real;120-real"));
  EXPECT_EQ(get_retry_targets(call, plan, parse_test_targets("86")), ArchSet());
}

TEST(Rewrite, QueriesNeedNoPlan) {
  EXPECT_FALSE(needs_plan(parse_test_call("--version")));
  EXPECT_FALSE(needs_plan(parse_test_call("-v --keep --keep-dir tmp CMakeCUDACompilerId.cu")));
  EXPECT_TRUE(needs_plan(parse_test_call("a.o b.o -o app")));
}

TEST(Rewrite, PhasePrecedenceIgnoresArgumentOrder) {
  EXPECT_EQ(parse_test_call("-cubin -dlink a.o").phase, Phase::Cubin);
  EXPECT_EQ(parse_test_call("-dlink -cubin a.o").phase, Phase::Cubin);
  EXPECT_EQ(parse_test_call("-M -c a.cu").phase, Phase::Preprocess);
}

TEST(Rewrite, OutputsHaveNvccsDefaultNames) {
  EXPECT_EQ(get_outputs(parse_test_call("-c x/a.cu b.cu -odir out")), (Strings{"out/a.o", "out/b.o"}));
  EXPECT_EQ(get_outputs(parse_test_call("a.cu")), Strings{"a.out"});
  EXPECT_EQ(get_outputs(parse_test_call("-M a.cu -o a.d")), Strings());
}

TEST(TorchArchList, ContainsOnlyEntriesThatInstalledTorchAccepts) {
  const Plan plan = make_test_plan("7.5,9.0", "12.9");
  EXPECT_EQ(format_torch_arch_list(plan, ""), "7.5+PTX;9.0+PTX");
  EXPECT_EQ(format_torch_arch_list(plan, "supported_arches = ['7.5', '8.0', '8.6']"), "7.5+PTX;8.6+PTX");
  EXPECT_EQ(format_torch_arch_list(make_test_plan("100f", "13.0", apply_test_setting("PTX", "OFF")), ""), "10.0");
}

}  // namespace
}  // namespace cuda_arch
