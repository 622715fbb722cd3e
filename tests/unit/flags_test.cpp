#include "probe/audit/flags.h"

#include "tests/unit/support.h"

namespace cuda_arch {
namespace {

TEST(Flags, ParsesEachArchitectureFlagSyntax) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {"-gencode arch=compute_70,code=sm_70", "70-real"},
      {"-gencode;arch=compute_70,code=sm_70", "70-real"},
      {"-gencode=arch=compute_80,code=[sm_80,compute_80]", "80-real;80-virtual"},
      {R"(--generate-code=arch=compute_80,code=\"sm_86,compute_80\")", "80-virtual;86-real"},
      {"-O3 -arch=sm_75 -lineinfo", "75-real;75-virtual"},
      {"-arch sm_90a", "90a-real;90-virtual;90a-virtual"},
      {"-arch=compute_75", "75-virtual"},
      {"-arch=compute_80 -code=sm_80,sm_86", "80-real;86-real"},
      {"--cuda-gpu-arch=sm_80", "80-real"},
      {"SHELL:-gencode arch=compute_70,code=sm_70", "70-real"},
      {"$<$<COMPILE_LANGUAGE:CUDA>:-gencode=arch=compute_70$<COMMA>code=sm_70>", "70-real"},
      {"$<$<COMPILE_LANGUAGE:CUDA>:-gencode>;$<$<COMPILE_LANGUAGE:CUDA>:arch=compute_70,code=sm_70>", "70-real"}};
  for (const auto& [text, expected] : cases) {
    const ArchFlags flags = parse_arch_flags(text);
    EXPECT_EQ(format_cmake_targets(flags.images), expected) << text;
    EXPECT_TRUE(flags.is_resolved) << text;
    EXPECT_THAT(flags.other_text, AllOf(Not(HasSubstr("sm_")), Not(HasSubstr("gencode")), Not(HasSubstr("arch"))))
        << text;
  }
}

TEST(Flags, PreservesOtherOptions) {
  for (const std::string_view text :
       {"-march=native -Xcompiler=-march=native", "-arch x86_64", "/arch:AVX2", "-DNAME=sm_70", "-I/opt/sm_70"}) {
    EXPECT_EQ(parse_arch_flags(text).other_text, text);
    EXPECT_EQ(parse_arch_flags(text).flag_text, "");
  }
  EXPECT_EQ(parse_arch_flags("-O3;$<$<COMPILE_LANGUAGE:CUDA>:-arch=sm_70>;-g").other_text,
            "-O3;$<$<COMPILE_LANGUAGE:CUDA>:>;-g");
  const std::string_view suffixed = "-gencode arch=compute_90a,code=sm_90a";
  EXPECT_EQ(parse_arch_flags(suffixed, SuffixedTargets::Exclude).other_text, suffixed);
}

TEST(Flags, MarksConditionalFlagsAsUnresolved) {
  for (const std::string_view text :
       {"$<$<CONFIG:Release>:-arch=sm_70>", "--options-file flags.txt", "-arch=sm_$<TARGET_PROPERTY:CC>"}) {
    EXPECT_FALSE(parse_arch_flags(text).is_resolved) << text;
    EXPECT_TRUE(parse_arch_flags(text).images.empty()) << text;
  }
  EXPECT_TRUE(parse_arch_flags("$<$<CONFIG:Debug>:-G> -arch=native").native);
}

}  // namespace
}  // namespace cuda_arch
