// Prints the first CUDA error of two kernels from two source files, or 0 if both ran.
#include <cstdio>

void launch_part(int* out);

__global__ void main_kernel(int* out) { *out += 1; }

int main() {
  int* out = nullptr;
  int value = 0;
  cudaError_t error = cudaMalloc(&out, sizeof value);
  if (error == cudaSuccess) error = cudaMemset(out, 0, sizeof value);
  if (error == cudaSuccess) {
    main_kernel<<<1, 1>>>(out);
    launch_part(out);
    error = cudaGetLastError();
  }
  if (error == cudaSuccess) error = cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost);
  std::printf("%d\n",
              error == cudaSuccess && value != 3 ? static_cast<int>(cudaErrorUnknown) : static_cast<int>(error));
  return 0;
}
