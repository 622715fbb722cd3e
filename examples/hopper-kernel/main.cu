#include <cstdio>

void launch_hopper(int* out);

__global__ void portable_kernel(int* out) { *out = 1; }

// The host code must check the compute capability before it launches an architecture-specific kernel.
void launch(const cudaDeviceProp& gpu, int* out) {
  if (gpu.major == 9 && gpu.minor == 0) {
#ifdef HAVE_HOPPER
    return launch_hopper(out);
#endif
  }
  portable_kernel<<<1, 1>>>(out);
}

int main() {
  cudaDeviceProp gpu{};
  int* out = nullptr;
  cudaError_t error = cudaGetDeviceProperties(&gpu, 0);
  if (error == cudaSuccess) error = cudaMallocManaged(&out, sizeof *out);
  if (error == cudaSuccess) {
    launch(gpu, out);
    error = cudaGetLastError();
  }
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  if (error != cudaSuccess) {
    std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(error));
    return 1;
  }
  std::printf("%s ran the %s kernel\n", gpu.name, *out == 90 ? "Hopper" : "portable");
  return 0;
}
