// Fuzzes GPU lists, architecture lists and compiler flags. Every plan must support its GPUs and be valid for nvcc.

#include <cstdint>
#include <cstdlib>

#include "probe/audit/flags.h"
#include "probe/base/error.h"
#include "probe/gpu_list/gpu_list.h"
#include "probe/plan/user_list.h"

using namespace cuda_arch;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  parse_arch_flags(text);
  const CudaVersion versions[] = {{10, 2}, {11, 8}, {12, 4}, {12, 9}, {13, 0}};
  const Preference preferences[] = {Preference::Baseline, Preference::Family, Preference::Specific};
  ListContext context{make_toolkit_from_table(versions[size % 5]),
                      size % 2 == 0 ? Platform::X86_64 : Platform::Aarch64};
  struct : FleetFiles {
    std::string read_file(const std::string& /*path*/) override { return "T4\n"; }
  } files;
  context.files = &files;
  Settings settings;
  settings.features.preference = preferences[size % 3];
  try {
    const Plan plan = make_plan(parse_gpu_list(text, context).gpus, context.toolkit, settings);
    if (!explain_unsupported_targets(plan.images, plan.toolkit).empty()) std::abort();
    for (const Gpu& gpu : plan.gpus) {
      if (!gpu.image) std::abort();
    }
    parse_cmake_list(text, "input", context.toolkit);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): rejecting the input is a valid result.
  }
  return 0;
}
