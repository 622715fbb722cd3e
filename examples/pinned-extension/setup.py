"""A Torch extension that is hard-coded to sm_70 and sm_80, so TORCH_CUDA_ARCH_LIST has no effect on it.

To build it unmodified: cuda-arch build -- pip install --no-build-isolation .
"""

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

FLAGS = ["-gencode=arch=compute_70,code=sm_70", "-gencode=arch=compute_80,code=sm_80"]

setup(
    name="pointops",
    version="0.1",
    ext_modules=[CUDAExtension("pointops", ["ball_query.cu"], extra_compile_args={"nvcc": FLAGS})],
    cmdclass={"build_ext": BuildExtension},
)
