#include "probe/detect/gpu_detection.h"

#include <cstdlib>

namespace cuda_arch {
namespace {

constexpr const char* kQueryFlag = "--query-driver";
// Some drivers print to the same streams, so each result line has this prefix.
constexpr const char* kResultPrefix = "cuda-arch\t";

// Flushes each line, so that the parent receives the lines that precede a hang or a crash.
void print_query_result(const char* key, int number, std::string_view text) {
  std::printf("\n%s%s\t%d\t%s\n", kResultPrefix, key, number, sanitize_for_terminal(text).c_str());
  std::fflush(stdout);
}

// Returns whether `error` is CUDA_SUCCESS, and prints an error line if not.
bool check_driver_call(int error, const char* call) {
  if (error != 0) print_query_result("error", error, call);
  return error == 0;
}

void query_device(void* library, int ordinal) {
  constexpr int kMajorAttribute = 75;
  constexpr int kMinorAttribute = 76;
  int device = 0;
  int major = 0;
  int minor = 0;
  char name[256] = {};
  if (check_driver_call(call_driver(library, "cuDeviceGet", &device, ordinal), "cuDeviceGet") &&
      check_driver_call(call_driver(library, "cuDeviceGetAttribute", &major, kMajorAttribute, device),
                        "cuDeviceGetAttribute") &&
      check_driver_call(call_driver(library, "cuDeviceGetAttribute", &minor, kMinorAttribute, device),
                        "cuDeviceGetAttribute")) {
    call_driver(library, "cuDeviceGetName", &name[0], 255, device);
    print_query_result("ordinal", ordinal, "");
    print_query_result("gpu", to_arch_number({major, minor}), name);
  }
}

void query_driver() {
  std::string path_or_error;
  void* library = load_driver_library(path_or_error);
  print_query_result(library != nullptr ? "library" : "missing", 0, path_or_error);
  if (library == nullptr) return;
  int version = 0;
  int device_count = 0;
  if (call_driver(library, "cuDriverGetVersion", &version) == 0) print_query_result("version", version, "");
  if (!check_driver_call(call_driver(library, "cuInit", 0), "cuInit")) return;
  if (!check_driver_call(call_driver(library, "cuDeviceGetCount", &device_count), "cuDeviceGetCount")) return;
  for (int ordinal = 0; ordinal < device_count; ++ordinal) query_device(library, ordinal);
}

// cuDriverGetVersion returns 1000 * major + 10 * minor.
Driver decode_driver_version(int number) {
  const CudaVersion version{number / 1000, number % 1000 / 10};
  return {version, format_version(version)};
}

void set_detection_problem(Detection& detection, DriverStatus status, StrCatArgs problem) {
  detection.status = status;
  detection.problem = str_cat(problem);
}

void set_driver_error(Detection& detection, CudaError error, std::string_view call) {
  const std::string& library = detection.library;
  if (error == CudaError::StubLibrary) {
    set_detection_problem(
        detection, DriverStatus::Stub,
        {library,
         " is the toolkit's link-time stub, not a driver (error 34); remove its directory from the library path"});
  } else if (error == CudaError::NoDevice) {
    set_detection_problem(
        detection, DriverStatus::NoDevice,
        {"the driver (", library, ") found no device (error 100); ", "under Docker or in a batch job, request a GPU"});
  } else if (error == CudaError::DriverMismatch) {
    set_detection_problem(detection, DriverStatus::Mismatch,
                          {"version mismatch between ", library, " and the kernel driver (error 803); ",
                           contains(library, "/compat") ? "remove that library's directory from the library path"
                                                        : "reboot to complete the driver upgrade"});
  } else if (error == CudaError::CompatNotSupported) {
    set_detection_problem(detection, DriverStatus::Mismatch,
                          {"driver mismatch: this GPU does not support the forward-compatibility library ", library,
                           " (error 804); remove its directory from the library path"});
  } else {
    set_detection_problem(
        detection, DriverStatus::Error,
        {"the driver (", library, ") failed in ", call, " with error ", get_error_code(error), "; ",
         error == CudaError::SystemNotReady ? "start nvidia-fabricmanager" : "check the output of nvidia-smi"});
  }
}

}  // namespace

void handle_driver_query(int argc, char** argv) {
  if (argc != 3 || std::string_view(argv[1]) != kQueryFlag) return;
  if (std::string_view(argv[2]) == "installed") set_environment("CUDA_VISIBLE_DEVICES", nullptr);
  query_driver();
  print_query_result("done", 0, "");
  std::_Exit(0);
}

Detection parse_detection(const ProcessResult& child, int timeout_seconds) {
  Detection detection;
  bool done = false;
  int ordinal = 0;
  for (std::string_view rest = child.output; !rest.empty();) {
    std::string_view line = consume_line(rest);
    if (!remove_prefix(line, kResultPrefix)) continue;
    const std::string_view key = consume_token(line, "\t");
    const int number = parse_int(consume_token(line, "\t"));
    if (key == "library") detection.library = line;
    if (key == "missing")
      set_detection_problem(detection, DriverStatus::NoDriver, {"no NVIDIA driver is installed (", line, ")"});
    if (key == "version" && number > 0) detection.driver = decode_driver_version(number);
    if (key == "error") set_driver_error(detection, static_cast<CudaError>(number), line);
    if (key == "ordinal") ordinal = number;
    if (key == "gpu" && number >= 10 && number < 1000) {
      Gpu gpu{str_cat({trim_whitespace(line)}), from_arch_number(number), GpuOrigin::Detected, detection.driver};
      gpu.ordinal = ordinal;
      detection.gpus.push_back(gpu);
    }
    done = done || key == "done";
  }
  if (!done) {
    // Incomplete output could omit a GPU.
    detection.gpus.clear();
    if (child.termination == ProcessResult::TimedOut) {
      set_detection_problem(detection, DriverStatus::Hang,
                            {"the driver hung: no response within ", timeout_seconds,
                             " s; check the output of nvidia-smi, or increase AUTO_ARCH_TIMEOUT"});
    } else if (child.termination == ProcessResult::NotStarted) {
      set_detection_problem(detection, DriverStatus::Error,
                            {"the process that queries the driver could not be started"});
    } else {
      set_detection_problem(
          detection, DriverStatus::Crash,
          {"the driver crashed (", child.termination == ProcessResult::Crashed ? "signal " : "exit status ", child.code,
           "); check the output of nvidia-smi"});
    }
  } else if (detection.gpus.empty() && detection.problem.empty()) {
    set_driver_error(detection, CudaError::NoDevice, "");
  }
  return detection;
}

Detection detect_gpus(DetectionScope scope, int timeout_seconds) {
  const bool visible = scope == DetectionScope::Visible;
  Detection detection = parse_detection(
      run_program({get_executable_path().c_str(), kQueryFlag, visible ? "visible" : "installed"}, timeout_seconds),
      timeout_seconds);
  const char* filter = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible && filter != nullptr && detection.status == DriverStatus::NoDevice) {
    set_detection_problem(detection, DriverStatus::NoDevice,
                          {"CUDA_VISIBLE_DEVICES=\"", sanitize_for_terminal(filter), "\" selects no device"});
  }
  return detection;
}

}  // namespace cuda_arch
