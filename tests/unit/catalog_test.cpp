#include "probe/gpu_list/catalog.h"

#include <map>
#include <set>

#include "tests/unit/support.h"

namespace cuda_arch {
namespace {

TEST(Catalog, FindsProductAndInstanceNameVariants) {
  const std::map<std::string, ComputeCapability> expected_capabilities = {
      {"H100", {9, 0}},
      {"rtx3090", {8, 6}},
      {"GeForce GTX 1080 Ti", {6, 1}},
      {"gtx1080ti", {6, 1}},
      {"1080ti", {6, 1}},
      {"980gtx", {5, 2}},
      {"NVIDIA A100-SXM4-80GB", {8, 0}},
      {"Tesla V100-SXM2-32GB", {7, 0}},
      {"v100-32g", {7, 0}},
      {"a100_3g.20gb", {8, 0}},
      {"nvidia_h100_80gb_hbm3_1g.10gb", {9, 0}},
      {"NVIDIA-A100-SXM4-40GB-MIG-1g.5gb-SHARED", {8, 0}},
      {"nvidia-h100-mega-80gb", {9, 0}},
      {"nvidia-rtx-pro-6000", {12, 0}},
      {"Jetson AGX Orin", {8, 7}},
      {"Orin (nvgpu)", {8, 7}},
      {"Jetson Nano", {5, 3}},
      {"NVIDIA Thor", {11, 0}},
      {"Jetson Orin Nano", {8, 7}},
      {"A10", {8, 6}},
      {"A10G", {8, 6}},
      {"A10-24Q", {8, 6}},
      {"A1000", {8, 6}},
      {"T4", {7, 5}},
      {"T400", {7, 5}},
      {"T4000", {11, 0}},
      {"P100", {6, 0}},
      {"P1000", {6, 1}},
      {"GB10", {12, 1}},
      {"GB200", {10, 0}},
      {"Quadro RTX 6000", {7, 5}},
      {"RTX 6000 Ada", {8, 9}},
      {"rtx6000ada", {8, 9}},
      {"RTX A6000", {8, 6}},
      {"Quadro RTX A6000", {8, 6}},
      {"TITAN RTX", {7, 5}},
      {"NVIDIA TITAN Xp", {6, 1}},
      {"TITAN X (Pascal)", {6, 1}},
      {"GeForce GTX TITAN X", {5, 2}},
      {"RTX 3050 A Laptop GPU", {8, 9}},
      {"RTX 3050", {8, 6}},
      {"GeForce RTX 2070 with Max-Q Design", {7, 5}},
      {"GeForce GTX 108...", {6, 1}},
      {"Tesla V100-SXM2-3...", {7, 0}},
      {"aws:g5.xlarge", {8, 6}},
      {"aws:g5g.xlarge", {7, 5}},
      {"AWS:p6-b200.48xlarge", {10, 0}},
      {"gcp:g2-standard-4", {8, 9}},
      {"aws:g2.2xlarge", {3, 0}},
      {"gcp:n1+nvidia-tesla-t4", {7, 5}},
      {"azure:Standard_NC6s_v3", {7, 0}},
      {"azure:Standard_NC24ads_A100_v4", {8, 0}},
      {"azure:Standard_NC4as_T4_v3", {7, 5}},
      {"oci:BM.GPU.A100-v2.8", {8, 0}},
      {"oci:VM.GPU3.1", {7, 0}},
      {"circleci:gpu.nvidia.small.gen2", {8, 6}}};
  for (const auto& [name, cc] : expected_capabilities) EXPECT_EQ(find_gpu(name).cc, cc) << name;
}

TEST(Catalog, RejectsAmbiguousAndUnknownNames) {
  for (const char* name : {"RTX 6000", "RTX 4000", "TITAN X", "GTX 750", "NVIDIA GeForce ...", "NVIDIA A10..."}) {
    EXPECT_EQ(find_gpu(name).cc, std::nullopt) << name;
    EXPECT_THAT(describe_candidates(find_gpu(name)), HasSubstr("), ")) << name;
  }
  for (const char* name : {"", "tesla", "A", "H1000", "3g.20gb", "aws:g4ad.xlarge", "aws:m5.large", "gcp:n1-standard-4",
                           "azure:Standard_NV4as_v4", "azure:Standard_ND96isr_MI300X_v5", "azure:Standard_D4s_v3"}) {
    EXPECT_EQ(describe_candidates(find_gpu(name)), "") << name;
  }
}

TEST(Catalog, FindsEveryProductByItsCatalogName) {
  const std::vector<Product> products = {
#include "probe/data/gpus.inc"
  };
  std::map<std::string, std::set<ComputeCapability>> capabilities_by_name;
  for (const auto& [name, cc] : products) capabilities_by_name[name].insert(cc);
  for (const auto& [name, cc] : products) {
    const CatalogMatch match = find_gpu(name);
    EXPECT_FALSE(match.count == 0 || is_contradiction(match, cc)) << name;
    // The driver reports the same name for these two products and their OEM versions, which have a different chip.
    if (capabilities_by_name[name].size() == 1 && !contains(name, "GT 630") && !contains(name, "GT 640")) {
      EXPECT_EQ(match.cc, cc) << name << ": " << describe_candidates(match);
    }
  }
}

TEST(GpuList, ErrorQuotesItemAndSuggestsNearestName) {
  const auto get_list_error = [](std::string_view list) { return capture_error([list] { parse_test_gpus(list); }); };
  EXPECT_THAT(get_list_error("H100, RTX 3085"),
              AllOf(HasSubstr("exit 2"), HasSubstr("\"RTX 3085\""), HasSubstr("\"GeForce RTX 3080\"")));
  EXPECT_THAT(get_list_error("portabel"), HasSubstr("Did you mean \"portable\""));
  EXPECT_THAT(get_list_error("Amper"), HasSubstr("Did you mean \"Ampere\""));
  EXPECT_THAT(get_list_error("aws:g4dm.xlarge"), HasSubstr("aws:g4dn"));
  EXPECT_THAT(get_list_error("RTX 6000"),
              AllOf(HasSubstr("Quadro RTX 6000 (7.5)"), HasSubstr("RTX A6000 (8.6)"), HasSubstr("(12.0)")));
  EXPECT_THAT(get_list_error("12.4"), HasSubstr("not the CUDA version"));
  EXPECT_THAT(get_list_error("80a"), HasSubstr("does not exist"));
  EXPECT_THAT(get_list_error(" ; "), HasSubstr("is empty"));
}

TEST(GpuList, AcceptsToolkitTargetMissingFromTable) {
  Toolkit toolkit = make_test_toolkit("13.4");
  insert_target(toolkit.targets, {{13, 0}});
  EXPECT_EQ(format_cmake_targets(make_plan(parse_gpu_list("12.1+", {toolkit}).gpus, toolkit, {}).images),
            "121-real;130-real;130-virtual");
  EXPECT_EQ(parse_gpu_list("13.0", {toolkit}).gpus.at(0).cc, (ComputeCapability{13, 0}));
  EXPECT_THAT(capture_error([] { parse_test_gpus("13.0"); }), HasSubstr("exit 2"));
}

TEST(GpuList, MergeSortsByCapabilityAndKeepsOldestDriver) {
  const Gpus gpus = merge_gpus({{"H100", {9, 0}},
                                {"T4", {7, 5}, GpuOrigin::Named, parse_driver("580.65.06")},
                                {"H100", {9, 0}, GpuOrigin::Named, parse_driver("12.4")},
                                {"T4", {7, 5}, GpuOrigin::Named, parse_driver("535.129.03")},
                                {"T4", {7, 5}}});
  EXPECT_THAT(gpus, testing::ElementsAre(testing::Field(&Gpu::name, "T4"), testing::Field(&Gpu::name, "H100")));
  EXPECT_EQ(gpus.at(0).driver.text, "535.129.03");
  EXPECT_EQ(gpus.at(1).driver.text, "12.4");
}

}  // namespace
}  // namespace cuda_arch
