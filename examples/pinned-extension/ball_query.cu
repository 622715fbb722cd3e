__global__ void ball_query_kernel(const float* distances, float radius, bool* inside) {
  inside[blockIdx.x] = distances[blockIdx.x] < radius;
}

// Called through ctypes. The arrays are in device memory. Returns the CUDA error code.
extern "C" int ball_query(const float* distances, int count, float radius, bool* inside) {
  ball_query_kernel<<<count, 1>>>(distances, radius, inside);
  return cudaGetLastError();
}
