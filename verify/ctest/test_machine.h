// Compares the GPUs of the machine that runs the tests with the plan.
#pragma once

#include "probe/detect/gpu_detection.h"
#include "verify/post_link/commands.h"

namespace cuda_arch {

/// The timeout of a device's child process. Each device has a separate process, because CUDA errors are sticky.
constexpr int kDeviceTimeoutSeconds = 600;

void print_line(StrCatArgs line);
TestResult skip_test(StrCatArgs reason);

/// Returns the GPUs that CUDA_VISIBLE_DEVICES selects, or no GPUs for a cross-compiled build.
Detection detect_visible_gpus(const BuiltTarget& built);
/// Prints `reason`. Returns `kFailed` if AUTO_ARCH_STRICT is on, and otherwise `kSkipped`.
TestResult report_no_gpu(const BuiltTarget& built, std::string_view reason);
/// Reports a GPU whose query failed while other queries succeeded. Returns false if that fails the test.
bool check_unreadable_gpu(const BuiltTarget& built, const Detection& detection);
/// Prints the output of a device's child process. Returns false if the process failed.
bool report_device_result(const Gpu& gpu, const ProcessResult& child);

/// Whether `gpu` and its driver can run `images` as built by `toolkit`.
bool can_run_images(const ArchSet& images, const Gpu& gpu, const Toolkit& toolkit);
/// Returns the error message if `local_gpus` make the tests fail, and otherwise "". See "Tests" in docs/cmake.md.
std::string explain_machine_mismatch(const BuiltTarget& built, const Gpus& local_gpus, const ArchSet& images);
std::string format_rebuild_fix(const Plan& plan, const Gpu& gpu);

}  // namespace cuda_arch
