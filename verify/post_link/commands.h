// The commands of cuda-arch-verify: the link check and the CTest tests.
#pragma once

#include "verify/link/configured_tree.h"

namespace cuda_arch {

/// The value is the exit code.
enum TestResult { kPassed = 0, kFailed = 1, kSkipped = 77 };

TestResult check_after_link(const BuiltTarget& built);

enum class Coverage { Everything, RestrictedOnly };
/// Prints the tests that the built files need, one on each line: "images app".
void list_tests(const ConfiguredTree& tree, Coverage coverage);

enum class Launch { AsBuilt, FromPtx };
TestResult test_launch(const BuiltTarget& built, Launch launch);
TestResult test_images(const BuiltTarget& built);
TestResult test_load(const BuiltTarget& built);
/// Runs in a child process of `test_load`, and makes the driver load the fatbins on `gpu`.
TestResult load_on_device(const BuiltTarget& built, const Gpu& gpu);

}  // namespace cuda_arch
