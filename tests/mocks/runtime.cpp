// A mock of the libcudart functions that verify/ctest/launch.cu calls, because the real runtime cannot use the mock
// driver. It emulates that file's kernel on the CPU. MOCK_FAULT=miscompute corrupts one output value.

#include "tests/mocks/machine.h"

namespace {

struct Dim3 {
  unsigned x, y, z;
};

const void* fatbin = nullptr;
int device = 0;
int last_error = 0;

int emulate_kernel(void** arguments) {
  constexpr unsigned kValueCount = 256;
  const int image = mock::select_image(fatbin, mock::get_visible_gpus().at(device).cc);
  last_error = image == 0 ? 209 : 0;
  if (image == 0) return last_error;
  unsigned* out = *static_cast<unsigned**>(arguments[0]);
  for (unsigned i = 0; i < kValueCount; ++i) out[i] = i * 2654435761U + *static_cast<unsigned*>(arguments[1]);
  if (mock::get_env("MOCK_FAULT") == "miscompute") ++out[7];
  out[kValueCount] = image;
  return 0;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the names are the runtime's.
extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  fatbin = mock::read_number<const void*>(static_cast<const char*>(wrapper) + 8);
  return static_cast<void**>(wrapper);
}
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
void __cudaRegisterFunction() {}
int __cudaPushCallConfiguration() { return 0; }
int __cudaPopCallConfiguration() { return 0; }
int __cudaGetKernel() { return 0; }
int __cudaLaunchKernel(void* /*kernel*/, Dim3 /*grid*/, Dim3 /*block*/, void** arguments) {
  return emulate_kernel(arguments);
}
int cudaLaunchKernel(void* /*kernel*/, Dim3 /*grid*/, Dim3 /*block*/, void** arguments) {
  return emulate_kernel(arguments);
}

int cudaSetDevice(int ordinal) {
  device = ordinal;
  return mock::acquire_gpu() ? 0 : 46;
}
int cudaMalloc(void** memory, size_t size) {
  *memory = std::malloc(size);
  return 0;
}
int cudaFree(void* memory) {
  std::free(memory);
  return 0;
}
int cudaMemset(void* memory, int value, size_t size) {
  std::memset(memory, value, size);
  return 0;
}
int cudaMemcpy(void* to, const void* from, size_t size) {
  std::memcpy(to, from, size);
  return 0;
}
int cudaGetLastError() { return last_error; }
const char* cudaGetErrorString(int /*error*/) { return "no kernel image is available for execution on the device"; }
}
// NOLINTEND(bugprone-reserved-identifier)
