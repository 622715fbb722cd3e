"""Paths of the product and of external tools, and functions that run them."""

import csv
import enum
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CUDA_ARCH_AUTO_BUILD", SOURCE / "build-dev"))
TOOLS = Path(os.environ.get("CUDA_ARCH_AUTO_TOOLS", Path.home() / ".cache/cuda-arch-auto"))
PREFIX = BUILD / "tests/stage/moved"
CUDA_ARCH = PREFIX / "bin/cuda-arch"
MOCKS = BUILD / "tests/mocks"

GTX_1080_TI = "GeForce GTX 1080 Ti=61"
T4 = "Tesla T4=75"
A100 = "NVIDIA A100-SXM4-80GB=80"
RTX_3080 = "GeForce RTX 3080=86"
H100 = "NVIDIA H100 PCIe=90"
RTX_5090 = "GeForce RTX 5090=120"


class Skip(enum.Enum):
    """The only valid reasons to skip a test. A missing tool is a failure."""

    SLOW = "slow: run scripts/test --slow"
    HAS_GPU = "this machine has a GPU"
    NO_HISTORY = "the checkout has no git history"
    NO_NAMESPACE = "this user cannot create a Linux namespace"


IS_SLOW_RUN = bool(os.environ.get("CUDA_ARCH_AUTO_SLOW"))
slow = pytest.mark.skipif(not IS_SLOW_RUN, reason=Skip.SLOW.value)


def select_slow_cases(*cases):
    """Returns `cases` under scripts/test --slow, and an empty list otherwise."""
    return list(cases) if IS_SLOW_RUN else []


def require_tool(path):
    found = shutil.which(path) or (Path(path).exists() and path)
    assert found, f"{path} is not installed: run scripts/install-dependencies"
    return Path(found)


def find_nvcc(version="13.0"):
    """scripts/install-dependencies installs 13.0 only where the default nvcc has another version."""
    if version == "13.0" and not (TOOLS / "cuda-13.0").exists():
        return require_tool("nvcc")
    from_wheels = TOOLS.glob(f"cuda-{version}/lib/*/site-packages/nvidia/*/bin/nvcc")
    return require_tool(next(from_wheels, TOOLS / f"cuda-{version}/bin/nvcc"))


CMAKE_VERSIONS = ["3.20", "3.25", "3.28", "default", "4.5"]
OLDEST_GCC = "g++-12"


def find_cmake(version):
    return require_tool("cmake" if version == "default" else TOOLS / f"cmake-{version}/bin/cmake")


def make_gpu_env(*gpus, driver="13.2", fault=""):
    """Returns the environment variables that make the mock driver report `gpus`."""
    major, minor = driver.split(".")
    return {
        "LD_LIBRARY_PATH": str(MOCKS),
        "MOCK_GPUS": "|".join(gpus),
        "MOCK_DRIVER": str(int(major) * 1000 + int(minor) * 10),
        "MOCK_FAULT": fault,
    }


def make_environment(extra=None):
    """Returns os.environ plus `extra`, with the mock driver and without the caller's CUDA and AUTO_ARCH settings."""
    excluded_names = re.compile(
        r"AUTO_ARCH|CUDAARCHS|CUDAFLAGS|CUDA_VISIBLE|TORCH_|NVCC_|VIRTUAL_ENV|CONDA_PREFIX|NO_COLOR"
    )
    inherited = {name: value for name, value in os.environ.items() if not excluded_names.match(name)}
    overrides = {name: str(value) for name, value in (extra or {}).items()}
    merged = {"CXX": shutil.which("c++"), **inherited, **make_gpu_env(), **overrides}
    # nvcc takes gcc and g++ from PATH. C++ sources are still compiled by the default compiler, through CXX.
    return {**merged, "PATH": f"{TOOLS}/host-compiler:{merged['PATH']}"}


def run_command(*command, status=0, env=None, **options):
    """Asserts the exit `status` (a number, "nonzero", or None for any). The result's `text` is stdout + stderr."""
    arguments = [str(argument) for argument in command]
    result = subprocess.run(
        arguments, env=make_environment(env), capture_output=True, text=True, errors="replace", **options
    )
    result.text = result.stdout + result.stderr
    if status == "nonzero":
        assert result.returncode != 0, result.text
    elif status is not None:
        assert result.returncode == status, f"{arguments}\n{result.text}"
    return result


def run_in_namespaces(unshare_flags, *command, **options):
    """Runs `command` under unshare, or skips the test if unshare is not permitted."""
    if subprocess.run(["unshare", unshare_flags, "true"], capture_output=True).returncode != 0:
        pytest.skip(Skip.NO_NAMESPACE.value)
    return run_command("unshare", unshare_flags, *command, **options)


def run_in_mount_namespace(script, *arguments, **options):
    return run_in_namespaces("-rm", "sh", "-ec", script, "sh", *arguments, **options)


def run_cuda_arch(*arguments, **options):
    return run_command(CUDA_ARCH, *arguments, **options)


def run_wrapped(directory, *command, gpus="8.6", options=(), env=None, **kwargs):
    """Runs `command` under cuda-arch build, with nvcc and the Python tools on PATH."""
    env = {"PATH": f"{find_nvcc().parent}:{TOOLS}/python/bin:{os.environ['PATH']}", **(env or {})}
    return run_cuda_arch("build", "--gpus", gpus, *options, "--", *command, cwd=directory, env=env, **kwargs)


def check_files(*arguments, status=None, **options):
    """Returns the `files` of `cuda-arch check --json`, by base name."""
    files = json.loads(run_cuda_arch("check", "--json", *arguments, status=status, **options).stdout)["files"]
    return {re.split("[/!]", file["path"])[-1]: file for file in files}


def get_verdicts(*arguments, **options):
    return {name: file["results"][0]["verdict"] for name, file in check_files(*arguments, **options).items()}


def list_cuobjdump_entries(path, *options):
    """Returns the sorted images, with duplicates. cuobjdump reports a family-specific image as a baseline one."""
    listing = run_command(
        require_tool(TOOLS / "cuobjdump/bin/cuobjdump"), "-lelf", "-lptx", *options, path, status=None
    ).stdout
    found = re.findall(r"sm_(\d+a?)f?\.(cubin|ptx)$", listing, re.M)
    return sorted(f"{arch}-{'real' if kind == 'cubin' else 'virtual'}" for arch, kind in found)


def get_built_targets(path):
    return set(list_cuobjdump_entries(path))


def parse_targets(text):
    return set(text.split(";"))


def read_cases(name):
    with (SOURCE / "tests/data" / name).open() as file:
        return [pytest.param(row, id=row["id"]) for row in csv.DictReader(file)]


def assert_output_contains(result, *expected_texts):
    normalized_output = " ".join(result.text.split())
    for expected_text in expected_texts:
        assert expected_text in normalized_output, f"{expected_text!r} is not in:\n{result.text}"
