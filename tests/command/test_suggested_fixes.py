"""A suggested fix matches the distribution's origin, succeeds when it is run, and is printed once."""

import json
import shutil
import sys

import pytest

from support.inputs import build_library, make_distribution_files, write_files
from support.project import make_params
from support.tools import (
    CUDA_ARCH,
    SOURCE,
    TOOLS,
    assert_output_contains,
    check_files,
    find_nvcc,
    make_gpu_env,
    run_command,
    run_cuda_arch,
)

SITE = "lib/python3.11/site-packages"
PINNED = '["-gencode=arch=compute_80,code=sm_80"]'


@pytest.fixture
def build_library_bytes(tmp_path_factory):
    return lambda *architectures, toolkit="13.0": build_library(
        tmp_path_factory.mktemp("so") / "x", *architectures, toolkit=toolkit
    ).read_bytes()


def get_single_result(*arguments):
    (file,) = check_files(*arguments, status=1).values()
    return file["results"][0]


@pytest.mark.parametrize("origin", ["directory", "editable", "git"])
def test_suggested_rebuild_command_makes_check_pass(origin, tmp_path):
    source = shutil.copytree(SOURCE / "examples/setup-py", tmp_path / "my ext")
    script = (source / "setup.py").read_text()
    (source / "setup.py").write_text(script.replace("*get_architecture_flags()", f"*{PINNED}"))
    run_command("sh", "-c", "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm a", cwd=source)
    run_command(sys.executable, "-m", "venv", tmp_path / "env")
    tools = next((TOOLS / "python/lib").glob("*/site-packages"))
    env = {"PATH": f"{CUDA_ARCH.parent}:{find_nvcc().parent}:/usr/bin:/bin", "PYTHONPATH": tools, "PIP_NO_INDEX": 1}
    requirement = {"directory": [source], "editable": ["-e", source], "git": [f"git+{source.as_uri()}"]}[origin]
    run_command(tmp_path / "env/bin/pip", "install", "--no-build-isolation", *requirement, env=env)
    run_command("sh", "-c", get_single_result(tmp_path / "env", "--gpus", "H100")["command"], cwd=tmp_path, env=env)
    assert len(check_files(tmp_path / "env", "--gpus", "H100", status=0)) == 1


ONE_TARGET, THREE_TARGETS = "80-real", "75-real;80-real;90-real"
ORIGINS = {
    "published": ("manylinux_2_28_x86_64", ONE_TARGET, None),
    "built from the index": ("linux_x86_64", ONE_TARGET, "--no-binary ext ext==1"),
    "published with a local tag": ("linux_x86_64", THREE_TARGETS, None),
}


@pytest.mark.parametrize(("tag", "architectures", "expected_suffix"), make_params(ORIGINS))
def test_rebuild_command_is_suggested_only_for_source_builds(
    tag, architectures, expected_suffix, build_library_bytes, tmp_path
):
    wheel = {"ext-1.dist-info/WHEEL": f"Tag: cp311-cp311-{tag}\n".encode()}
    write_files(tmp_path, make_distribution_files("ext", "1", {"a.so": build_library_bytes(architectures)}) | wheel)
    result = get_single_result(tmp_path, "--gpus", "B200")
    if expected_suffix:
        assert result["command"].endswith(expected_suffix)
    else:
        assert result["command"] is None
        assert "this release has code for" in result["fix"]


SUGGESTED_FIXES = {
    "one toolkit for all": ("75-real", "12.9", ["--gpus", "V100,H100,B300"], "with CUDA 12.9\n"),
    "rebuild before driver update": (
        "75-virtual",
        "12.9",
        ["--gpus", "A100", "--driver", "12.4"],
        "fix: clean its build",
    ),
    "any build of the driver's major version": ("80", "13.0", ["--gpus", "A100", "--driver", "12.2"], "any CUDA 12.x"),
    "jit names its PTX": ("52-virtual", "12.4", ["--gpus", "A100"], "compute_52"),
    "jit names the rebuild": ("52-virtual", "12.4", ["--gpus", "A100"], "cuda-arch build --gpus 8.0"),
    "all GPU names are printed": ("80", "13.0", ["--gpus", "T4,A100,L4,H100,B200"], "B200"),
}


@pytest.mark.parametrize(("architectures", "toolkit", "options", "expected_text"), make_params(SUGGESTED_FIXES))
def test_check_prints_suggested_fix(architectures, toolkit, options, expected_text, tmp_path):
    build_library(tmp_path / "a.so", architectures, toolkit=toolkit)
    assert expected_text in run_cuda_arch("check", "a.so", *options, cwd=tmp_path, status=None).stdout


def test_conda_fix_constraint_excludes_installed_build(build_library_bytes, tmp_path):
    record = json.dumps({"name": "k", "version": "1", "files": ["k.so"]}).encode()
    write_files(
        tmp_path, {"k.so": build_library_bytes("75-real", toolkit="12.9"), "conda-meta/k-1-cuda129_0.json": record}
    )
    assert get_single_result(tmp_path, "--gpus", "V100")["command"].endswith("'cuda-version<12.8'")


def test_doctor_prints_one_fix_for_cuda_13_torch_on_v100(build_library_bytes, tmp_path):
    data = build_library_bytes(THREE_TARGETS)
    files = make_distribution_files(
        "torch", "2.11.0", {"torch/lib/libtorch_cuda.so": data, "torch/version.py": b"cuda = '13.0'\n"}
    )
    for name in ["torchvision", *(f"nvidia-part{i}" for i in range(12))]:
        files |= make_distribution_files(name, "0.26.0", {f"{name}/a.so": data})
    write_files(tmp_path / "env" / SITE, files)
    options = {"cwd": tmp_path, "env": make_gpu_env("Tesla V100-SXM2-16GB=70", driver="12.2"), "status": 1}
    result = run_cuda_arch("doctor", "env", **options)
    lines = result.stdout.splitlines()
    assert lines[0].startswith("torch 2.11.0 fails")
    assert "torch==2.11.0+cu126 torchvision==0.26.0+cu126" in lines[2]
    assert result.stdout.count("fix:") == 1
    assert len(lines) <= 25
    assert max(map(len, lines)) <= 120
    assert_output_contains(result, "12 NVIDIA packages")
    report = json.loads(run_cuda_arch("doctor", "env", "--json", **options).stdout)
    assert (report["machine"]["driver"], len(report["files"])) == ("12.2", 14)
