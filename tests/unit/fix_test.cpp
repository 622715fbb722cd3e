#include "cli/fixes/fix.h"
#include "tests/unit/file_reports.h"

namespace cuda_arch {
namespace {

std::string format_test_fix(const FileReport& file_report, std::string_view gpu, std::string_view driver = "") {
  FileReports file_reports{file_report};
  add_fixes(parse_test_gpus(gpu, "13.0", driver), file_reports);
  return format_fix(file_reports[0].fixes.at(0));
}

TEST(Fix, UsableFileHasNoFix) { EXPECT_EQ(format_test_fix(make_file_report({"a.so"}, Verdict::Partial), "H100"), ""); }

TEST(Fix, RebuildFixNamesSupportingToolkit) {
  EXPECT_THAT(format_test_fix(make_file_report({"a.so"}, Verdict::Fails), "V100"), HasSubstr("CUDA 12.9 or older"));
  EXPECT_THAT(format_test_fix(make_file_report({"a.so"}, Verdict::Fails), "RTX 5090"), HasSubstr("CUDA 12.8 or newer"));
}

TEST(Fix, SourceDirectoryIsQuotedAsOneArgument) {
  const Distribution editable{Distribution::Editable, "ext", "1", "/my ext's; rm"};
  EXPECT_THAT(format_test_fix(make_file_report({"a.so"}, Verdict::Fails, editable), "H100"),
              HasSubstr(R"('/my ext'\''s; rm')"));
}

TEST(Fix, TorchBuildSupportsGpuAndDriver) {
  const FileReport torch =
      make_file_report({"libtorch_cuda.so"}, Verdict::Fails, {Distribution::Pip, "torch", "2.11.0"});
  EXPECT_THAT(format_test_fix(torch, "V100"), HasSubstr("torch==2.11.0+cu126"));
  EXPECT_THAT(format_test_fix(torch, "RTX 5090", "570.86"), HasSubstr("torch==2.11.0+cu128"));
}

TEST(Fix, InsufficientDriverSuggestsUpdate) {
  FileReport file_report = make_file_report({"a.so"}, Verdict::Fails);
  file_report.results[0].error = CudaError::InsufficientDriver;
  file_report.results[0].required_driver = CudaVersion{13, 0};
  file_report.results[0].with_new_driver = Verdict::Runs;
  EXPECT_THAT(format_test_fix(file_report, "H100", "535.129.03"), HasSubstr("R580"));
}

}  // namespace
}  // namespace cuda_arch
