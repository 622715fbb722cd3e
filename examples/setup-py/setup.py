"""A CUDA library built by setuptools, for this machine's GPUs or for those in AUTO_ARCH_GPUS."""

import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


def get_architecture_flags() -> list[str]:
    """Return the flags that replace a hard-coded ["-gencode", "arch=compute_70,code=sm_70", ...]."""
    return subprocess.check_output(["cuda-arch", "plan", "--format", "nvcc"], text=True).split()


class BuildWithNvcc(build_ext):
    def build_extension(self, ext: Extension) -> None:
        output = Path(self.get_ext_fullpath(ext.name))
        output.parent.mkdir(parents=True, exist_ok=True)
        command = ["nvcc", "-shared", "-Xcompiler=-fPIC", *get_architecture_flags(), *ext.sources, "-o", str(output)]
        subprocess.run(command, check=True)


setup(
    name="fill-example",
    version="1.0",
    ext_modules=[Extension("fill", ["fill.cu"])],
    cmdclass={"build_ext": BuildWithNvcc},
)
