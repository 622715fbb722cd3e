// count N: counts to N on the GPU, with a block for each step.
#include <cstdio>
#include <cstdlib>

__device__ unsigned total = 0;

__global__ void step() { atomicAdd(&total, 1); }

int main(int argc, char** argv) {
  const unsigned steps = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 1;
  unsigned counted = 0;
  step<<<steps, 1>>>();
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess) error = cudaMemcpyFromSymbol(&counted, total, sizeof counted);
  std::printf("%u of %u: %s\n", counted, steps, cudaGetErrorString(error));
  return counted == steps ? 0 : 1;
}
