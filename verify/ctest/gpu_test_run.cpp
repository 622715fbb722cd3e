#include "probe/base/error.h"
#include "probe/base/file.h"
#include "probe/base/records.h"
#include "verify/ctest/gpu_test.h"

namespace cuda_arch {
namespace {

// Returns the ordinals that CTest allocated to this test, each followed by a comma. CTest describes a group as
// CTEST_RESOURCE_GROUP_0=cuda_arch_gpus_0 and CTEST_RESOURCE_GROUP_0_CUDA_ARCH_GPUS_0=id:1,slots:100.
std::string get_allocated_ordinals() {
  std::string ordinals;
  for (int group = 0; group < parse_int(get_environment("CTEST_RESOURCE_GROUP_COUNT")); ++group) {
    const std::string name = str_cat({"CTEST_RESOURCE_GROUP_", group});
    const std::string type = get_environment(name.c_str());
    std::string_view type_number = type;
    if (!remove_prefix(type_number, kResourceTypePrefix)) continue;
    const std::string allocation = get_environment(str_cat({name, "_CUDA_ARCH_GPUS_", type_number}).c_str());
    std::string_view id = allocation;
    if (remove_prefix(id, "id:")) str_append(ordinals, {consume_token(id, ","), ","});
  }
  return ordinals;
}

// Returns ordinals in the same format for a test without an allocation, which CTest runs serially. If too few GPUs are
// eligible, returns "" and sets `skip_reason`.
std::string find_eligible_ordinals(const BuiltTarget& built, const GpuTest& test, std::string& skip_reason) {
  const Detection detection = detect_visible_gpus(built);
  GpuEligibility eligibility(built.tree);
  std::string ordinals;
  int count = 0;
  for (const Gpu& gpu : detection.gpus) {
    if (!eligibility.is_eligible(test, gpu)) continue;
    str_append(ordinals, {gpu.ordinal, ","});
    if (++count == test.gpu_count) return ordinals;
  }
  skip_reason = detection.problem;
  if (detection.gpus.empty()) return {};
  skip_reason = str_cat(
      {"the test needs ", test.gpu_count, " GPU(s)",
       test.minimum ? str_cat({" of compute capability ", format_version(*test.minimum), " or higher"}) : "",
       " that its command has an image for, and ", count, " of these are eligible: ", format_gpus(detection.gpus)});
  return {};
}

// Ordinals are indices into the inherited CUDA_VISIBLE_DEVICES: if its value is 4,5, then ordinal 1 is device 5.
std::string map_ordinals_to_devices(std::string_view ordinals) {
  const std::string inherited = get_environment("CUDA_VISIBLE_DEVICES");
  std::string devices;
  while (!ordinals.empty()) {
    std::string_view device = consume_token(ordinals, ",");
    std::string_view rest = inherited;
    for (int remaining = parse_int(device); !inherited.empty() && remaining >= 0; --remaining)
      device = trim_whitespace(consume_token(rest, ","));
    append_list_item(devices, ",", {device});
  }
  return devices;
}

}  // namespace

int run_gpu_test(const BuiltTarget& built, std::string_view number, char** command) {
  const std::string record =
      str_cat({number, kFieldSeparator, built.tree.project().get_named_value("gpu_test", number)});
  std::string ordinals = get_allocated_ordinals();
  std::string skip_reason;
  if (ordinals.empty()) ordinals = find_eligible_ordinals(built, parse_gpu_test(record), skip_reason);
  if (ordinals.empty()) return report_no_gpu(built, skip_reason);
  set_environment("CUDA_VISIBLE_DEVICES", map_ordinals_to_devices(ordinals).c_str());
  exec_program(command);
  throw_error(ExitCode::BadInput, {"Cannot start ", sanitize_for_terminal(command[0]),
                                   ".\n  Build the project first, and check the test's COMMAND."});
}

}  // namespace cuda_arch
