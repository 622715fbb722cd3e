// The check after each link. It prints nothing for a correct build.

#include "probe/base/error.h"
#include "probe/base/system.h"
#include "verify/post_link/commands.h"
#include "verify/post_link/image_check.h"

namespace cuda_arch {
namespace {

// Build tools and editors search for the levels "error" and "warning".
void print_diagnostics(const char* level, const MessageList& messages) {
  if (!messages.empty())
    std::fprintf(stderr, "CudaArchAuto: %s: %s", level, escape_unicode_controls(messages.format_messages()).c_str());
}

}  // namespace

TestResult check_after_link(const BuiltTarget& built) {
  if (built.target_plan.gpus.empty()) return kPassed;
  ImageReport report;
  try {
    report = check_images(built, CheckScope::NewLibraries);
  } catch (const Error& error) {
    // A POST_BUILD step of the project may have moved or compressed the file.
    report.warnings.add_message({built.target.name, " was not checked. ", error.message});
  }
  print_diagnostics("warning", report.warnings);
  print_diagnostics("warning", report.plan_deviations);
  print_diagnostics("error", report.errors);
  std::fputs(report.fix.c_str(), stderr);
  if (report.errors.empty()) return kPassed;
  std::fputs("To build without this check: -DAUTO_ARCH_CHECK=OFF\n", stderr);
  for (const std::string& path : built.files) backdate_file(path.c_str());
  return kFailed;
}

}  // namespace cuda_arch
