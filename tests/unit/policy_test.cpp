// Each exemption under each policy, a similar file that is not exempt, and the properties of the policies.

#include <random>
#include <ranges>

#include "tests/unit/synthetic_distribution.h"

namespace cuda_arch {
namespace {

struct PolicyCase {
  const char* name;
  const char* files;
  int arch_number;
  const char* published;  ///< An exemption or a verdict.
  const char* local;
};

constexpr PolicyCase kPolicyCases[] = {
    {"NewerOnlySubset", "a.so: 80;90;120|90;120", 80, "newer-gpus", "newer-gpus"},
    {"NewerOnlySubsetOfANarrowSet", "a.so: 80;90|90", 80, "newer-gpus", "newer-gpus"},
    {"ManyNewerOnlySubsets", "a.so: 50;70;80;90;120|80;90;120|80;90;120", 70, "newer-gpus", "newer-gpus"},
    {"FirstPartyCodeBesideAWiderLibrary", "a.so: 50;70;80;90;120|75;80;90|75;80;90", 70, "fails", "fails"},
    {"DisjointSets", "a.so: 86|90", 86, "fails", "fails"},
    {"StaleObject", "a.so: 75;80;90|75", 90, "per-generation", "fails"},
    {"TwoStaleObjects", "a.so: 75;80;90|75|80", 90, "per-generation", "fails"},
    {"StaleObjectBesideAnUnrelatedHopperObject", "a.so: 80;90;100|75|90a", 90, "per-generation", "fails"},
    {"StaleObjectBesideAnUnrelatedNewerObject", "a.so: 75;80;90|75|90", 90, "per-generation", "fails"},
    {"StaleObjectWithASuffix", "a.so: 80;90;100|80;90a", 100, "suffixed", "fails"},
    {"ArchitectureSpecific", "a.so: 80;90;120|90a", 120, "suffixed", "suffixed"},
    {"IncompatiblePrimarySet", "a.so: 75;80;90|120a", 120, "fails", "fails"},
    {"SameKernel", "a.so: 75=k|90=k", 90, "fails", "per-generation"},
    {"OtherTemplateConstant", "a.so: 75;80;90|75=_Z1kILi2EEvv|80;90=_Z1kILi4EEvv", 90, "per-generation",
     "per-generation"},
    {"OtherTemplateType", "a.so: 75;80;90|75=_Z1kIfEvv|80;90=_Z1kIdEvv", 90, "per-generation", "fails"},
    {"StaleInstantiation", "a.so: 75=_Z1kILi2EEvv|90=_Z1kILi4EEvv", 90, "fails", "fails"},
    {"StaleInstantiationOfAWideBuild", "a.so: 75=_Z1kILi2EEvv|75;80;90=_Z1kILi4EEvv", 90, "per-generation", "fails"},
    {"SplitWithUnreadableKernels", "a.so: 75;80;90=?|75=?|80;90=?", 90, "per-generation", "per-generation"},
    {"StaleObjectWithUnreadableKernels", "a.so: 80;90;100=?|75=?|90a=?", 90, "per-generation", "fails"},
    {"NvidiaLibrary", "libcublas.so.12: 75;80;90|75", 90, "nvidia-library", "nvidia-library"},
    {"PrunedNvidiaLibrary", "cublasLt64_13.dll: 75;80;90|none", 90, "nvidia-library", "nvidia-library"},
    {"NvidiaLibraryWithoutPrimarySet", "libcusparseLt-f80c68d1.so.0: 80;86;89;90|80;86;89", 90, "nvidia-library",
     "nvidia-library"},
    {"PrunedFatbin", "a.so: 75;80;90|none", 90, "per-generation", "fails"},
    {"NameWithAnNvidiaPrefix", "libcublas_ops.so: 75;80;90|75", 90, "per-generation", "fails"},
    {"IncompatibleNvidiaPrimarySet", "libcudnn_ops.so: 50;70;90|100", 100, "fails", "fails"},
    {"BelowNvidiaMinimum", "libcusparseLt.so.0: 52;60;75|80|90", 75, "fails", "fails"},
    {"EmbeddedVariants", "a.so: 80;120|~90|~100", 120, "data", "data"},
    {"SingleOldEmbeddedImage", "a.so: 80;120|~90", 120, "data", "fails"},
    {"OptionalLibrary", "a.so: 75;80;90 fast.so: 90a", 80, "optional-library", "optional-library"},
    {"OldLibrary", "a.so: 75;80;90 old.so: 75", 90, "fails", "fails"},
    {"OnlyABundledLibraryIsCompatible", "libcurand.so.10: 75;80;90 own.so: 90", 80, "fails", "fails"},
    {"Variant", "ops_sm80.so: 80 ops_sm90.so: 90", 90, "variant", "variant"},
    {"TagsOnDifferentNames", "pk_cuda12_attention.so: 80 pk_cuda12_utils.so: 90", 90, "fails", "fails"},
    {"TorchExtra", "libtorch_cuda.so: 75;80;90 libcusparseLt.so.0: 80;90", 75, "torch-extra", "torch-extra"},
    {"BundledTorchExtra", "libtorch_cuda.so: 75;80;90 libcusparseLt-f80c68d1.so.0: 80;86", 90, "torch-extra",
     "torch-extra"},
    {"TorchExtraWithoutTorch", "libown.so: 75;80;90 libcusparseLt.so.0: 80;90", 75, "fails", "fails"},
};

TEST(Policy, GivesTheExpectedResultForEachCase) {
  for (const PolicyCase& test : kPolicyCases) {
    const auto check_case = [&test](Policy policy) {
      const CompatibilityResult result = check_synthetic_distribution(parse_synthetic_files(test.files),
                                                                      {"", from_arch_number(test.arch_number)}, policy);
      return result.exemption != Exemption::None ? get_exemption_name(result.exemption)
                                                 : format_verdict(result.verdict);
    };
    EXPECT_STREQ(check_case(Policy::Published), test.published) << test.name;
    EXPECT_STREQ(check_case(Policy::Local), test.local) << test.name;
  }
}

TEST(Policy, ForwardCompatibilityNeedsADataCenterGpuAndANewEnoughDriver) {
  constexpr uint64_t kZstdFlag = 0x8000;
  const SyntheticFiles files{
      {"a.so", make_synthetic_binary("a.so", {{1, parse_test_targets("80-real"), FatbinRole::Ordinary, kZstdFlag}})}};
  const Gpu a100{"A100", {8, 0}, GpuOrigin::Named, parse_driver("535.129.03")};
  const Gpu geforce{"GeForce RTX 3080", {8, 6}, GpuOrigin::Named, a100.driver};
  const auto check_with = [&files](const Gpu& gpu, CudaVersion compat) {
    return check_synthetic_distribution(files, gpu, Policy::Published, compat);
  };
  EXPECT_EQ(check_with(a100, {13, 0}).exemption, Exemption::ForwardCompatibility);
  EXPECT_EQ(check_with(a100, {12, 2}).verdict, Verdict::Fails);
  EXPECT_EQ(check_with(geforce, {13, 0}).verdict, Verdict::Fails);
}

/// Random files of up to five fatbins, each with a unique kernel.
class PolicyProperty : public testing::Test {
 protected:
  static constexpr int kRoundCount = 2000;

  std::string pick_list() {
    constexpr const char* kLists[] = {"75",   "80",     "86",    "90",       "120",          "90a",
                                      "100f", "80;90a", "80;90", "75;80;90", "80;90;100;120"};
    return kLists[random_() % std::size(kLists)];
  }
  std::vector<std::string> pick_file() {
    std::vector<std::string> lists(1 + random_() % 5);
    std::ranges::generate(lists, [this] { return pick_list(); });
    return lists;
  }
  Gpu pick_gpu() { return {"", from_arch_number(std::array{75, 86, 90, 100, 120}[random_() % 5])}; }

  static std::string join_lists(const std::vector<std::string>& lists) {
    return lists | std::views::join_with('|') | std::ranges::to<std::string>();
  }
  static CompatibilityResult check_lists(const std::vector<std::string>& lists, const Gpu& gpu, Policy policy) {
    const Binary binary = parse_synthetic_binary("a.so", join_lists(lists));
    return CompatibilityChecker(binary, nullptr).check(gpu, policy);
  }

  std::mt19937 random_{7};  // NOLINT(bugprone-random-generator-seed)
};

TEST_F(PolicyProperty, NoPolicyPassesWithoutCompatibleCodeOrDependsOnFatbinOrder) {
  for (int round = 0; round < kRoundCount; ++round) {
    std::vector<std::string> lists = pick_file();
    const Gpu gpu = pick_gpu();
    for (const Policy policy : {Policy::Strict, Policy::Local, Policy::Published}) {
      const CompatibilityResult result = check_lists(lists, gpu, policy);
      const size_t tolerated_count = policy == Policy::Strict ? 0 : result.fatbins - 1;
      EXPECT_TRUE(result.missing <= tolerated_count || result.verdict == Verdict::Fails) << join_lists(lists);
      std::ranges::shuffle(lists, random_);
      EXPECT_EQ(check_lists(lists, gpu, policy).verdict, result.verdict) << join_lists(lists);
    }
  }
}

// A fatbin is unrelated if it shares no kernel, and no set of the file is a newer-only subset of its set. A file that
// has only architecture-specific code is excluded: with any compatible fatbin, it is a file with optional kernels.
TEST_F(PolicyProperty, AnUnrelatedFatbinNeverImprovesALocalVerdict) {
  int failing_count = 0;
  for (int round = 0; round < kRoundCount; ++round) {
    std::vector<std::string> lists = pick_file();
    const Gpu gpu = pick_gpu();
    const std::string added = pick_list();
    const auto is_related = [&added](const std::string& list) {
      return is_newer_only_subset(parse_test_targets(list), parse_test_targets(added));
    };
    const auto is_specific = [](const std::string& list) { return is_architecture_specific(parse_test_targets(list)); };
    if (std::ranges::any_of(lists, is_related) || std::ranges::all_of(lists, is_specific)) continue;
    const Verdict before = check_lists(lists, gpu, Policy::Local).verdict;
    failing_count += before == Verdict::Fails ? 1 : 0;
    lists.push_back(added);
    EXPECT_FALSE(is_worse(before, check_lists(lists, gpu, Policy::Local).verdict))
        << join_lists(lists) << " on " << format_version(gpu.cc);
  }
  EXPECT_GT(failing_count, kRoundCount / 4);
}

}  // namespace
}  // namespace cuda_arch
