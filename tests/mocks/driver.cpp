// A mock libcuda.so.1 and nvcuda.dll, configured by environment variables:
//   MOCK_GPUS    "GeForce RTX 3080=86|Tesla T4=75"
//   MOCK_DRIVER  the CUDA version, as 13000
//   MOCK_FAULT   hang, crash, banner, lost-gpu, reject-image, or the error code that cuInit returns
//   MOCK_LOG     a file to which each cuInit call and each fatbin load appends a line
//   MOCK_EXCLUSIVE  see machine.h
// The mock shares no code with the product, so its image selection is an independent implementation of the rule.

#include "tests/mocks/machine.h"

#include <chrono>
#include <cstdio>
#include <thread>

namespace {

int current_device = 0;

void log_line(const std::string& line) {
  std::FILE* log = std::fopen(mock::get_env("MOCK_LOG").c_str(), "a");
  if (log == nullptr) return;
  std::fprintf(log, "%s\n", line.c_str());
  std::fclose(log);
}

int load_fatbin(const char* function_name, const void* fatbin) {
  log_line(function_name);
  if (mock::get_env("MOCK_FAULT") == "reject-image") return 218;
  return mock::select_image(fatbin, mock::get_visible_gpus().at(current_device).cc) != 0 ? 0 : 209;
}

}  // namespace

extern "C" {

int cuDriverGetVersion(int* version) {
  const std::string configured_version = mock::get_env("MOCK_DRIVER");
  *version = configured_version.empty() ? 13020 : std::stoi(configured_version);
  return 0;
}

int cuInit(unsigned /*flags*/) {
  log_line("cuInit");
  const std::string fault = mock::get_env("MOCK_FAULT");
  if (fault == "hang") std::this_thread::sleep_for(std::chrono::minutes(5));
  if (fault == "crash") *static_cast<volatile int*>(nullptr) = 0;  // NOLINT(clang-analyzer-core.NullDereference)
  if (fault == "banner") std::printf("WARNING: a banner \") with no line end");
  if (!fault.empty() && fault[0] >= '0' && fault[0] <= '9') return std::stoi(fault);
  return mock::get_visible_gpus().empty() ? 100 : 0;
}

int cuDeviceGetCount(int* count) {
  *count = static_cast<int>(mock::get_visible_gpus().size());
  return 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return ordinal == 1 && mock::get_env("MOCK_FAULT") == "lost-gpu" ? 999 : 0;
}

int cuDeviceGetName(char* name, int size, int device) {
  std::snprintf(name, size, "%s", mock::get_visible_gpus().at(device).name.c_str());
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const int cc = mock::get_visible_gpus().at(device).cc;
  *value = attribute == 75 ? cc / 10 : cc % 10;
  return attribute == 75 || attribute == 76 ? 0 : 1;
}

int cuDevicePrimaryCtxRetain(void** context, int device) {
  current_device = device;
  *context = &current_device;
  return mock::acquire_gpu() ? 0 : 46;
}

int cuCtxSetCurrent(void* /*context*/) { return 0; }
int cuModuleLoadData(void** /*module*/, const void* fatbin) { return load_fatbin("cuModuleLoadData", fatbin); }
int cuModuleUnload(void* /*module*/) { return 0; }
int cuLinkCreate_v2(unsigned /*count*/, void* /*options*/, void* /*values*/, void** /*state*/) { return 0; }
int cuLinkAddData_v2(void* /*state*/, int /*type*/, void* fatbin, size_t /*size*/, const char* /*name*/,
                     unsigned /*count*/, void* /*options*/, void* /*values*/) {
  return load_fatbin("cuLinkAddData", fatbin);
}
int cuLinkDestroy(void* /*state*/) { return 0; }
}
