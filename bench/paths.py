"""Paths of the product, the baseline tools and the large inputs."""

import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
TOOLS = Path(os.environ.get("CUDA_ARCH_AUTO_TOOLS", Path.home() / ".cache/cuda-arch-auto"))
WORK = SOURCE / "build-bench/work"
PREFIX = SOURCE / "build-bench/installed"
CUDA_ARCH = PREFIX / "bin/cuda-arch"
CUOBJDUMP = TOOLS / "cuobjdump/bin/cuobjdump"
