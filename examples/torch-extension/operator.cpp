#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/library.h>

void launch_scale(float* values, int64_t count, float factor, cudaStream_t stream);

at::Tensor scale(const at::Tensor& input, double factor) {
  TORCH_CHECK(input.is_cuda() && input.scalar_type() == at::kFloat, "scale takes a float32 tensor on a GPU");
  const c10::cuda::CUDAGuard guard(input.device());
  at::Tensor result = input.clone(at::MemoryFormat::Contiguous);
  launch_scale(result.data_ptr<float>(), result.numel(), static_cast<float>(factor), c10::cuda::getCurrentCUDAStream());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return result;
}

TORCH_LIBRARY(example, library) { library.def("scale", scale); }
