#include "cli/report/report.h"
#include "cli/fixes/fix.h"
#include "cli/util/json.h"
#include "tests/unit/file_reports.h"

namespace cuda_arch {
namespace {

FileReports add_h100_fixes(FileReports file_reports) {
  add_fixes(parse_test_gpus("H100"), file_reports);
  return file_reports;
}

std::string format_test_report(const FileReports& file_reports, const ReportStyle& style = {}) {
  return format_check_report(add_h100_fixes(file_reports), parse_test_gpus("H100"), style);
}

TEST(Report, SortsBySeverity) {
  const std::string text =
      format_test_report({make_file_report({"good.so"}, Verdict::Runs), make_file_report({"bad.so"}, Verdict::Fails)});
  EXPECT_LT(text.find("bad.so"), text.find("good.so"));
  EXPECT_THAT(text, AllOf(HasSubstr("the reason"), HasSubstr("CUDA error 209"), HasSubstr("1 fails, 1 runs")));
}

TEST(Report, CollapsesPassingDistributionsUnlessVerbose) {
  FileReports file_reports;
  for (const char* name : {"a", "b", "c", "d"})
    file_reports.push_back(make_file_report({name}, Verdict::Runs, {Distribution::Pip, name, "1"}));
  EXPECT_THAT(format_test_report(file_reports), HasSubstr("4 packages (4 files)"));
  ReportStyle verbose;
  verbose.verbose = true;
  EXPECT_THAT(format_test_report(file_reports, verbose), HasSubstr("d 1 (1 file)"));
}

TEST(Report, EscapesControlCharactersInPaths) {
  EXPECT_THAT(format_test_report({make_file_report({"a\033[2J.so"}, Verdict::Fails)}), Not(HasSubstr("\033")));
}

TEST(Report, JsonEscapesPathsAndListsUnreadableFiles) {
  const FileReports file_reports = add_h100_fixes({make_file_report({"a\".whl", {"b\xff.so"}}, Verdict::Fails),
                                                   make_unreadable_report({"truncated.so"}, "truncated")});
  std::string text;
  write_check_json(file_reports, parse_test_gpus("H100"), [&text](std::string_view chunk) { text += chunk; });
  const Json json = Json::parse(text);
  EXPECT_EQ(json["files"][0]["path"], "a\".whl!b\uFFFD.so");
  EXPECT_EQ(json["unreadable"][0]["message"], "truncated");
}

TEST(Report, ExitCodeReflectsWorstVerdict) {
  ReportStyle strict;
  strict.strict = true;
  EXPECT_EQ(finish_report({make_file_report({"a"}, Verdict::Partial)}, {}), 0);
  EXPECT_EQ(finish_report({make_file_report({"a"}, Verdict::Partial)}, strict), 1);
  EXPECT_EQ(finish_report({make_file_report({"a"}, Verdict::Fails), make_unreadable_report({"b"}, "truncated")}, {}),
            2);
}

}  // namespace
}  // namespace cuda_arch
