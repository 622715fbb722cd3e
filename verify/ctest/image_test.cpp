// cuda_arch.images.<target>: repeats the link check, and compares this machine's GPUs with the build.

#include "verify/ctest/test_machine.h"
#include "verify/post_link/image_check.h"

namespace cuda_arch {

TestResult test_images(const BuiltTarget& built) {
  const Plan& plan = built.plan;
  const ImageReport report = check_images(built, CheckScope::AllLibraries);
  std::fputs(str_cat({report.checked_files, report.warnings.format_messages(), report.errors.format_messages(),
                      report.plan_deviations.format_messages(), report.fix})
                 .c_str(),
             stdout);
  if (!report.errors.empty() || !report.plan_deviations.empty()) return kFailed;
  const ArchSet& images = plan.images.empty() ? report.images : plan.images;
  const bool should_check_machine = !plan.is_disabled && !images.empty();
  const std::string mismatch =
      should_check_machine ? explain_machine_mismatch(built, detect_visible_gpus(built).gpus, images) : "";
  if (!mismatch.empty()) {
    print_line({mismatch});
    return kFailed;
  }
  if (report.checked_files.empty()) return skip_test({"the target contains no GPU code to check."});
  if (built.target_plan.gpus.empty()) return skip_test({"no GPU is planned for this target."});
  if (report.warnings.empty()) print_line({"Every fatbin supports ", format_gpus(built.target_plan.gpus), "."});
  return kPassed;
}

}  // namespace cuda_arch
