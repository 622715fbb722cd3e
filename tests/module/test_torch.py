"""Projects that use find_package(Torch)."""

import pytest

from support.project import INSTALLED, PROJECT
from support.tools import (
    H100,
    RTX_3080,
    SOURCE,
    TOOLS,
    find_nvcc,
    get_built_targets,
    make_gpu_env,
    parse_targets,
    require_tool,
    slow,
)

# A minimal reproduction of the side effects of TorchConfig.cmake.
TORCH_CONFIG = r"""
    enable_language(CUDA)
    if(NOT TORCH_CUDA_ARCH_LIST)
      set(TORCH_CUDA_ARCH_LIST "$ENV{TORCH_CUDA_ARCH_LIST}")
    endif()
    set(CMAKE_CUDA_ARCHITECTURES OFF)
    foreach(entry IN LISTS TORCH_CUDA_ARCH_LIST)
      string(REGEX REPLACE "\\.|\\+PTX" "" arch "${entry}")
      string(APPEND CMAKE_CUDA_FLAGS " -gencode arch=compute_${arch},code=sm_${arch}")
      if(entry MATCHES PTX)
        string(APPEND CMAKE_CUDA_FLAGS " -gencode arch=compute_${arch},code=compute_${arch}")
      endif()
    endforeach()
    set(TORCH_FOUND TRUE)
"""
FIND = "find_package(Torch REQUIRED PATHS ${CMAKE_SOURCE_DIR})\n"
LIB = "add_library(lib lib.cu)\n"


@pytest.mark.parametrize(
    "preamble", [PROJECT + INSTALLED + FIND, "project(p CXX)\n" + INSTALLED + FIND, PROJECT + FIND + INSTALLED]
)
def test_torch_project_builds_plan_or_user_list(project, preamble):
    project.write_file("TorchConfig.cmake", TORCH_CONFIG)
    project.write_cmakelists(preamble, LIB).configure("-DAUTO_ARCH_FEATURES=specific", env=make_gpu_env(H100))
    project.build()
    assert get_built_targets(project.binary / "liblib.a") == parse_targets("90a-real;90-virtual")
    project.configure(env={**make_gpu_env(H100), "TORCH_CUDA_ARCH_LIST": "8.0;9.0"})
    project.build()
    assert (
        get_built_targets(project.binary / "liblib.a")
        == parse_targets("80-real;90-real")
        == parse_targets(project.read_plan())
    )


def test_project_flags_are_preserved_after_find_torch(project):
    project.write_file("TorchConfig.cmake", TORCH_CONFIG)
    project_flags = 'string(APPEND CMAKE_CUDA_FLAGS " -gencode arch=compute_90a,code=sm_90a")\n'
    project.write_default_cmakelists(project_flags, FIND, LIB, "cuda_arch_auto_target(lib MINIMUM 8.0)\n").configure(
        "-DAUTO_ARCH_GPUS=T4,A10"
    )
    project.build()
    assert get_built_targets(project.binary / "liblib.a") == parse_targets("86-real;86-virtual;90a-real")


def test_torch_list_is_ignored_without_torch(project):
    project.write_default_cmakelists(LIB).configure(env={**make_gpu_env(RTX_3080), "TORCH_CUDA_ARCH_LIST": "7.5"})
    assert project.read_plan() == "86-real;86-virtual"


@slow
def test_torch_example_builds_with_real_libtorch(project):
    torch = next(require_tool(TOOLS / "torch").glob("lib/python*/site-packages/torch"))
    project.source = SOURCE / "examples/torch-extension"
    options = [f"-DTorch_DIR={torch}/share/cmake/Torch", f"-DCUDA_TOOLKIT_ROOT_DIR={find_nvcc().parents[1]}"]
    project.configure(*options, "-DAUTO_ARCH_FEATURES=specific", env=make_gpu_env(RTX_3080, H100), expect_warning=None)
    project.build()
    assert (
        get_built_targets(project.binary / "libscale.so")
        == parse_targets("86-real;90a-real;90-virtual")
        == parse_targets(project.read_plan())
    )
    assert project.run_ctest("-R", "images").outcomes == {"images.scale": "Passed"}
