"""This version reconfigures the build trees and reads the fleet files of earlier releases."""

import shutil
import subprocess

import pytest

from support.project import APP, PROJECT, TESTS
from support.tools import (
    RTX_3080,
    SOURCE,
    Skip,
    assert_output_contains,
    get_built_targets,
    make_gpu_env,
    parse_targets,
    run_command,
    select_slow_cases,
)

FORCED = 'set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "Project GPUs" FORCE)\n'
CASES = {
    "saved GPUs": ([], make_gpu_env(RTX_3080), "", "86-real;86-virtual"),
    "saved environment and fleet file": (
        [],
        {"AUTO_ARCH_GPUS": "@gpus.csv"},
        "",
        "75-real;75-virtual;90-real;90-virtual",
    ),
    "user list": (["-DCMAKE_CUDA_ARCHITECTURES=80-real"], make_gpu_env(RTX_3080), "", "80-real"),
    "CUDAARCHS": ([], {**make_gpu_env(RTX_3080), "CUDAARCHS": "75"}, "", "75-real;75-virtual"),
    "forced project list": ([], make_gpu_env(RTX_3080), FORCED, "86-real;86-virtual"),
}
# Each case compiles the probe twice. "forced project list" also loads the saved GPUs.
CASE_NAMES_BY_RELEASE = {
    "4a2ba9e": [
        "saved environment and fleet file",
        "user list",
        "forced project list",
        *select_slow_cases("saved GPUs", "CUDAARCHS"),
    ],
    "75989c0": [
        "user list",
        "forced project list",
        *select_slow_cases("saved environment and fleet file", "CUDAARCHS"),
    ],
}


@pytest.mark.parametrize(
    ("release", "options", "env", "epilogue", "expected"),
    [
        pytest.param(release, *CASES[name], id=f"{release}-{name}")
        for release, names in CASE_NAMES_BY_RELEASE.items()
        for name in names
    ],
)
def test_build_tree_of_earlier_release_retains_plan(project, release, options, env, epilogue, expected):
    if subprocess.run(["git", "cat-file", "-e", release], cwd=SOURCE, capture_output=True).returncode != 0:
        pytest.skip(Skip.NO_HISTORY.value)
    module = project.source / "module"
    module.mkdir()
    run_command("sh", "-c", f'git archive {release} cmake probe verify | tar x -C "$0"', module, cwd=SOURCE)
    project.write_file("gpus.csv", "name;driver\nT4;580.65.06\nH100;13.0\n")
    project.write_cmakelists(PROJECT, "include(module/cmake/CudaArchAuto.cmake)\n", APP, TESTS, epilogue).configure(
        *options, env=env
    )
    shutil.rmtree(module)
    for name in ["cmake", "probe", "verify"]:
        shutil.copytree(SOURCE / name, module / name, copy_function=shutil.copy)
    assert_output_contains(project.build(), "CudaArchAuto: ")
    assert get_built_targets(project.binary / "app") == parse_targets(expected) == parse_targets(project.read_plan())
    assert project.run_ctest("-R", "images").outcomes == {"images.app": "Passed"}
