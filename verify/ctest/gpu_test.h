// The tests of cuda_arch_auto_gpu_test, and the GPUs that are eligible for each test.
#pragma once

#include "verify/ctest/test_machine.h"

namespace cuda_arch {

struct GpuTest {
  std::string_view number;
  int gpu_count = 1;
  int percent = 100;  ///< The share of each GPU that the test allocates.
  std::optional<ComputeCapability> minimum;
  std::string_view target;  ///< The first argument of the test's command, which may name a target.
};
GpuTest parse_gpu_test(std::string_view record);

/// The prefix of the module's CTest resource types.
constexpr const char* kResourceTypePrefix = "cuda_arch_gpus_";

/// Determines which GPUs can run a test. Each target is read once for each compute capability.
class GpuEligibility {
 public:
  explicit GpuEligibility(const ConfiguredTree& tree) : tree_(tree) {}
  bool is_eligible(const GpuTest& test, const Gpu& gpu);

 private:
  bool is_target_compatible(const Target& target, const Gpu& gpu) const;

  const ConfiguredTree& tree_;
  std::map<std::string, bool> cache_;  ///< The key is a target name and a compute capability.
};

/// Runs when CTest starts. Prints a script that sets `cuda_arch_resources`, a JSON object of resource types, and
/// `cuda_arch_groups_<number>` for each test that has enough GPUs.
void allocate_gpus(const BuiltTarget& built);
/// Runs a test's command on the GPUs that CTest allocated, or else on the first eligible GPUs. `command` replaces this
/// process, so the function returns only the exit code for too few eligible GPUs.
int run_gpu_test(const BuiltTarget& built, std::string_view number, char** command);

}  // namespace cuda_arch
