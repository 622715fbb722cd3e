__global__ void fill_kernel(float* values, float value) { values[blockIdx.x] = value; }

// Called through ctypes. `values` is in device memory. Returns the CUDA error code.
extern "C" int fill(float* values, int count, float value) {
  fill_kernel<<<count, 1>>>(values, value);
  return cudaGetLastError();
}
