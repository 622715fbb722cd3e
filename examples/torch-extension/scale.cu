#include <cstdint>

__global__ void scale_kernel(float* values, int64_t count, float factor) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) values[index] *= factor;
}

void launch_scale(float* values, int64_t count, float factor, cudaStream_t stream) {
  constexpr int kThreads = 256;
  if (count > 0) scale_kernel<<<(count + kThreads - 1) / kThreads, kThreads, 0, stream>>>(values, count, factor);
}
