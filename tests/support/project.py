"""A temporary CMake project outside the checkout, with a space in its path."""

import json
import re
import textwrap
from pathlib import Path

import pytest

from support.toolchain_cache import prepare_build_tree, uses_default_compilers
from support.tools import PREFIX, SOURCE, find_nvcc, run_command

FROM_SOURCE = f'list(APPEND CMAKE_MODULE_PATH "{SOURCE}/cmake")\ninclude(CudaArchAuto)\n'
INSTALLED = "find_package(CudaArchAuto REQUIRED)\ninclude(CudaArchAuto)\n"
PROJECT = "project(p LANGUAGES CXX CUDA)\n"
APP = "add_executable(app main.cu)\n"
LIB = "add_library(lib STATIC lib.cu)\n"
HOST = "add_executable(app host.cpp)\n"
TESTS = "enable_testing()\ncuda_arch_auto_add_tests()\n"
INJECT = f"-DCMAKE_PROJECT_INCLUDE={PREFIX}/lib/CudaArchAuto/cmake/CudaArchAutoInject.cmake"
# GNU ld does not escape spaces in its dependency file, so a build in such a directory is never up to date.
NO_LINKER_DEPENDENCIES = "-DCMAKE_LINK_DEPENDS_USE_LINKER=OFF"


def get_find_cuda_options():
    """-Wno-author suppresses the warning that FindCUDA is deprecated."""
    return ["-Wno-author", f"-DCUDA_TOOLKIT_ROOT_DIR={find_nvcc().parents[1]}"]


def pin_architectures(target, architectures):
    return f'set_property(TARGET {target} PROPERTY CUDA_ARCHITECTURES "{architectures}")\n'


def make_params(cases):
    """Returns pytest parameters whose IDs are the keys of `cases`."""
    return [pytest.param(*(case if isinstance(case, tuple) else [case]), id=name) for name, case in cases.items()]


def make_kernel_source(name):
    return f"__global__ void {name}_kernel(int* p) {{ *p = 1; }}\nvoid {name}() {{ {name}_kernel<<<1, 1>>>(0); }}\n"


class Project:
    def __init__(self, directory):
        self.source = directory
        self.binary = directory / "the build"
        self.cmake = "cmake"
        self.generator = "Ninja"
        self.toolkit = "13.0"
        self.shares_toolchain_cache = True
        self.write_file("main.cu", make_kernel_source("main_source") + "int main() { main_source(); }\n")
        self.write_file("lib.cu", make_kernel_source("lib"))
        self.write_file("host.cpp", "void lib();\nint main() { lib(); }\n")
        self.write_file("plain.cpp", "int main() {}\n")
        self.write_file(
            "uses_lib.cu",
            "void lib();\n" + make_kernel_source("main_source") + "int main() { main_source(); lib(); }\n",
        )

    def write_file(self, name, text):
        path = self.source / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def write_cmakelists(self, *parts):
        self.write_file(
            "CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\n" + "".join(map(textwrap.dedent, parts))
        )
        return self

    def write_default_cmakelists(self, *parts):
        return self.write_cmakelists(PROJECT, INSTALLED, *parts)

    def configure(self, *options, expect_warning=False, status=0, **kwargs):
        """Asserts that stderr is nonempty exactly if `expect_warning` is true. None disables that assertion."""
        command = [self.cmake, "-S", self.source, "-B", self.binary, "-G", self.generator]
        if not (self.binary / "CMakeCache.txt").exists():
            command += [f"-DCMAKE_PREFIX_PATH={PREFIX}"]
            command += [f"-DCMAKE_CUDA_COMPILER={find_nvcc(self.toolkit)}"] if self.toolkit else []
            if self.shares_toolchain_cache and uses_default_compilers(self, options, kwargs.get("env")):
                command += prepare_build_tree(self)
        result = run_command(*command, *options, status=status, **kwargs)
        if status == 0 and expect_warning is not None:
            assert bool(re.split(r"CMake Warning.*\n  Manually-specified", result.stderr)[0]) == expect_warning, (
                result.text
            )
        return result

    def assert_configure_fails(self, *options, **kwargs):
        return self.configure(*options, status="nonzero", **kwargs)

    def build(self, *options, **kwargs):
        return run_command(self.cmake, "--build", self.binary, *options, **kwargs)

    def assert_link_check_fails(self, *options, **kwargs):
        """Builds twice, because a failed link check must not leave an up-to-date output."""
        for _ in range(2):
            result = self.build(*options, status="nonzero", **kwargs)
            assert "CudaArchAuto: error:" in result.text, result.text
        return result

    def assert_builds_silently(self, *options, **kwargs):
        result = self.build(*options, **kwargs)
        assert "CudaArchAuto:" not in result.text, result.text
        return result

    def run_ctest(self, *options, env=None):
        """Returns the completed process, with `outcomes`: the result by test name, without the prefix "cuda_arch."."""
        result = run_command(Path(self.cmake).with_name("ctest"), "-V", *options, cwd=self.binary, status=None, env=env)
        found = re.findall(r"Test +#\d+: cuda_arch\.(\S+) \.*(?:\*\*\*| +)(\w+)", result.stdout)
        result.outcomes = dict(found)
        return result

    def read_plan(self, directory="."):
        return ";".join(json.loads((self.binary / directory / "cuda-arch-plan.json").read_text())["architectures"])
