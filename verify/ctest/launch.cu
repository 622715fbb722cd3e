// cuda_arch_launch [DEVICE]: runs a kernel that was built with the plan on one GPU or on all, and checks its output.

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

namespace {

constexpr unsigned kBlockCount = 4;
constexpr unsigned kThreadsPerBlock = 64;
constexpr unsigned kValueCount = kBlockCount * kThreadsPerBlock;

__host__ __device__ unsigned get_expected_value(unsigned index, unsigned seed) { return index * 2654435761U + seed; }

// The element after the values receives the architecture that the kernel was compiled for.
__global__ void fill_values(unsigned* out, unsigned seed) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  out[index] = get_expected_value(index, seed);
#ifdef __CUDA_ARCH__
  if (index == 0) out[kValueCount] = __CUDA_ARCH__ / 10;
#endif
}

bool check_cuda_result(cudaError_t error) {
  if (error != cudaSuccess) std::printf("CUDA error %d: %s\n", static_cast<int>(error), cudaGetErrorString(error));
  return error == cudaSuccess;
}

bool run_on_device(int device) {
  const unsigned seed = 12345U + static_cast<unsigned>(device);
  unsigned values[kValueCount + 1] = {};
  void* out = nullptr;
  if (!check_cuda_result(cudaSetDevice(device)) || !check_cuda_result(cudaMalloc(&out, sizeof values)) ||
      !check_cuda_result(cudaMemset(out, 0, sizeof values))) {
    return false;
  }
  fill_values<<<kBlockCount, kThreadsPerBlock>>>(static_cast<unsigned*>(out), seed);
  if (!check_cuda_result(cudaGetLastError()) ||
      !check_cuda_result(cudaMemcpy(values, out, sizeof values, cudaMemcpyDeviceToHost)) ||
      !check_cuda_result(cudaFree(out))) {
    return false;
  }
  for (unsigned index = 0; index < kValueCount; ++index) {
    if (values[index] == get_expected_value(index, seed)) continue;
    std::printf("wrong result: value %u is %u, not %u\n", index, values[index], get_expected_value(index, seed));
    return false;
  }
  std::printf("ran code built for architecture %u, and its %u values are correct\n", values[kValueCount], kValueCount);
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) return run_on_device(static_cast<int>(std::strtol(argv[1], nullptr, 10))) ? 0 : 1;
  int count = 0;
  bool all_passed = check_cuda_result(cudaGetDeviceCount(&count));
  for (int device = 0; device < count; ++device) all_passed = run_on_device(device) && all_passed;
  return all_passed ? 0 : 1;
}
