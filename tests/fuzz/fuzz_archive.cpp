// Fuzzes archives and container images, from a file on disk to the reports and fixes.

#include <sys/mman.h>
#include <unistd.h>

#include <format>
#include <new>

#include "cli/fixes/fix.h"
#include "cli/scan/scan.h"
#include "probe/base/error.h"

using namespace cuda_arch;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const int file = memfd_create("input", 0);
  if (write(file, data, size) != static_cast<ssize_t>(size)) std::abort();
  try {
    const Gpus gpus{{"", {6, 1}}, {"", {9, 0}}};
    FileReports file_reports = scan_paths({std::format("/proc/self/fd/{}", file)}, {gpus});
    add_fixes(gpus, file_reports);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): rejecting the input is a valid result.
    // NOLINTNEXTLINE(bugprone-empty-catch): libarchive reports ENOMEM for some oversized fields.
  } catch (const std::bad_alloc&) {
  }
  close(file);
  return 0;
}
