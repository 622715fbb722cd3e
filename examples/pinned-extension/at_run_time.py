"""The same source, compiled for Volta when it is first used: cuda-arch build -- python at_run_time.py"""

from pathlib import Path

from torch.utils.cpp_extension import load

SOURCE = Path(__file__).with_name("ball_query.cu")
print(load("fused", [str(SOURCE)], extra_cuda_cflags=["-arch=sm_70"], is_python_module=False))
