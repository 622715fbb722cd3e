#include "verify/compatibility/checker.h"

#include "tests/unit/synthetic_fatbins.h"

namespace cuda_arch {
namespace {

// Returns "runs" or "fails 209".
std::string get_verdict_text(const std::vector<SyntheticFatbins>& groups, int arch_number, std::string_view driver = "",
                             bool is_nvidia = false) {
  const Binary binary = make_synthetic_binary(is_nvidia ? "libcublas.so" : "libown.so", groups);
  const Gpu gpu{"", from_arch_number(arch_number), GpuOrigin::Named, parse_driver(driver)};
  const CompatibilityResult result = CompatibilityChecker(binary, nullptr).check(gpu, Policy::Local);
  const std::string verdict = format_verdict(result.verdict);
  return result.error == CudaError::None ? verdict : std::format("{} {}", verdict, get_error_code(result.error));
}

TEST(Verdict, PrimarySetMayBeAMinorityOfTheFatbins) {
  const std::vector<SyntheticFatbins> cublas{{29, parse_test_targets("70-real;80-real;90-real;120")},
                                             {1500, parse_test_targets("80-real;90a-real")}};
  EXPECT_EQ(get_verdict_text(cublas, 75, "", true), "partial");
  EXPECT_EQ(get_verdict_text(cublas, 61, "", true), "fails 209");
}

TEST(Verdict, NvidiaLibraryMayHaveOnlyPerGenerationCode) {
  const std::vector<SyntheticFatbins> cutensor{{70, parse_test_targets("75-real;100-virtual")},
                                               {90, parse_test_targets("80-real")},
                                               {90, parse_test_targets("90a-real")},
                                               {90, parse_test_targets("120-real")}};
  EXPECT_EQ(get_verdict_text(cutensor, 86, "", true), "partial");
  EXPECT_EQ(get_verdict_text(cutensor, 70, "", true), "fails 209");
}

TEST(Verdict, EmbeddedImagesAreSelectedByTheProgram) {
  const SyntheticFatbins general{20, parse_test_targets("80-real;120")};
  const SyntheticFatbins hopper{1, parse_test_targets("90-real"), FatbinRole::Embedded};
  const SyntheticFatbins blackwell{1, parse_test_targets("100-real"), FatbinRole::Embedded};
  EXPECT_EQ(get_verdict_text({general, hopper, blackwell}, 120), "partial");
  EXPECT_EQ(get_verdict_text({general, hopper}, 120), "fails 209");
  EXPECT_EQ(get_verdict_text({hopper, blackwell}, 90), "partial");
  EXPECT_EQ(get_verdict_text({hopper, blackwell}, 120), "fails 209");
}

TEST(Verdict, DeviceLinkIsCheckedThroughItsInputs) {
  const SyntheticFatbins link{1, parse_test_targets("80-real"), FatbinRole::Linked};
  EXPECT_EQ(get_verdict_text({link, {2, parse_test_targets("80"), FatbinRole::Relocatable}}, 86), "runs");
  EXPECT_EQ(get_verdict_text({link, {2, parse_test_targets("80"), FatbinRole::Relocatable}}, 90), "jit");
  EXPECT_EQ(get_verdict_text({link,
                              {2, parse_test_targets("80"), FatbinRole::Relocatable},
                              {1, parse_test_targets("80-real"), FatbinRole::Relocatable}},
                             90),
            "fails 209");
  // The GPU takes the linked sm_80 cubin, which never got the sm_86 object.
  EXPECT_EQ(get_verdict_text({link, {1, parse_test_targets("86-real"), FatbinRole::Relocatable}}, 86), "fails 209");
  EXPECT_EQ(get_verdict_text({link, {1, {{{8, 0}, 0, ImageKind::Lto}}, FatbinRole::Relocatable}}, 86), "runs");
  EXPECT_EQ(get_verdict_text({link, {1, {{{8, 0}, 0, ImageKind::Lto}}, FatbinRole::Relocatable}}, 90), "fails 209");
}

TEST(Verdict, IsUncertainForDisputedOrUnknownImages) {
  EXPECT_EQ(get_verdict_text({{1, parse_test_targets("80-real")}}, 87), "uncertain");
  EXPECT_EQ(get_verdict_text({{1, {{{8, 0}, 0, ImageKind::Lto}}, FatbinRole::Relocatable}}, 90), "uncertain");
  EXPECT_EQ(get_verdict_text({{1, {{{10, 0}, 0, ImageKind::Unknown}}}}, 100), "uncertain");
}

TEST(Verdict, ZstdRequiresDriverR550) {
  const SyntheticFatbins compressed{1, parse_test_targets("80-real"), FatbinRole::Ordinary, 0x8000};
  EXPECT_EQ(get_verdict_text({compressed}, 80, "535.129.03"), "fails 200");
  EXPECT_EQ(get_verdict_text({compressed}, 80, "550.54.14"), "runs");
}

}  // namespace
}  // namespace cuda_arch
