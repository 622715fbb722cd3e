"""cuda-arch build identifies a tool by its contents, and fails if the plan was not applied to a compiler call."""

import os
import shutil

import pytest

from support.inputs import build_library, compile_kernel, write_files
from support.project import make_kernel_source
from support.tools import (
    SOURCE,
    TOOLS,
    assert_output_contains,
    find_nvcc,
    get_built_targets,
    parse_targets,
    require_tool,
    run_command,
    run_cuda_arch,
)

PLAN = parse_targets("86-real;86-virtual")
WITHOUT_HOOK = 'env -i PATH="$PATH"'


@pytest.fixture
def directory(tmp_path):
    return write_files(tmp_path / "project", {"a.cu": make_kernel_source("a").encode(), "main.cu": b"int main() {}\n"})


@pytest.fixture(scope="module")
def renamed_nvcc(tmp_path_factory):
    """CUDA 13.2's nvcc, renamed to compiler.real, in a copy of the toolkit's layout."""
    toolkit, root = find_nvcc("13.2").parents[1], tmp_path_factory.mktemp("toolkit")
    (root / "bin").mkdir()
    for entry in [*toolkit.iterdir(), *(toolkit / "bin").iterdir()]:
        if entry.name not in ("bin", "nvcc"):
            (root / entry.relative_to(toolkit)).symlink_to(entry)
    return shutil.copy(toolkit / "bin/nvcc", root / "bin/compiler.real")


def write_script(path, command):
    path.write_text(f"#!/bin/sh\n{command}\n")
    path.chmod(0o755)
    return path


def run_build(directory, script, gpus="8.6", env=None, **options):
    env = {"PATH": f"{find_nvcc().parent}:{os.environ['PATH']}", **(env or {})}
    return run_cuda_arch("build", "--gpus", gpus, "--", "sh", "-c", script, cwd=directory, env=env, **options)


def test_build_overrides_pinned_makefile_with_default_nvcc(tmp_path):
    makefile = SOURCE / "examples/pinned-makefile/Makefile"
    assert_output_contains(run_build(tmp_path, f"make -f '{makefile}'"), "instead of sm_70", "1 runs")
    assert get_built_targets(tmp_path / "saxpy") >= PLAN


@pytest.mark.parametrize("launch", ["exec ", ""])
def test_build_applies_plan_to_renamed_nvcc_behind_script(launch, directory, renamed_nvcc):
    write_script(directory / "nvcc", f'{launch}"{renamed_nvcc}" -arch=sm_70 "$@"')
    assert_output_contains(run_build(directory, "./nvcc -c a.cu"), "1 nvcc call got sm_86 compute_86")
    assert get_built_targets(directory / "a.o") == PLAN


def test_build_ignores_unrelated_executable_named_nvcc(directory):
    shutil.copy(shutil.which("echo"), directory / "nvcc")
    assert run_build(directory, "./nvcc -arch=sm_70 a.cu", status=1).stdout == "-arch=sm_70 a.cu\n"


@pytest.mark.parametrize("banner", ["", '[ "$1" = --version ] && exec gcc --version\n'], ids=["nvcc", "host"])
def test_renamed_ccache_before_script_hashes_planned_flags(banner, directory, renamed_nvcc):
    shutil.copy(require_tool("ccache"), directory / "ccache.real")
    write_script(directory / "wrapper", f'{banner}exec "{renamed_nvcc}" -arch=sm_75 "$@"')
    command = "./ccache.real ./wrapper -c a.cu -o a.o"
    env = {"CCACHE_DIR": directory / "../cache", "CCACHE_COMPILERTYPE": "nvcc"}
    for gpus in [None, "8.6", "9.0", "8.6", None]:
        if gpus:
            run_build(directory, command, gpus, env)
        else:
            run_command("sh", "-c", command, cwd=directory, env=env)
        architecture = (gpus or "7.5").replace(".", "")
        assert get_built_targets(directory / "a.o") == {f"{architecture}-real", f"{architecture}-virtual"}
    assert "direct_cache_hit\t2" in run_command("ccache", "--print-stats", env=env).stdout


def test_build_reports_stale_outputs_of_renamed_make(directory):
    shutil.copy(require_tool("make"), directory / "make.real")
    shutil.copy(compile_kernel("75-real"), directory / "old.o")
    (directory / "Makefile").write_text("all: old.o\n\tnvcc -c a.cu\n")
    os.utime(directory / "old.o", (1, 1))
    assert_output_contains(run_build(directory, "./make.real", status=1), "old.o is stale")


@pytest.mark.parametrize(
    "arguments", ["-arch=sm_80 -c a.cu", "-arch=sm_75 -c a.cu -o ../a.o", "-arch=sm_80 a.cu main.cu -o app"]
)
@pytest.mark.parametrize("status", [0, 3])
def test_build_fails_for_unhooked_nvcc_despite_compatible_output(arguments, status, directory):
    result = run_build(directory, f"{WITHOUT_HOOK} nvcc {arguments}; exit {status}", status=status or 1)
    assert_output_contains(result, "a.cu (sm_", "did not get the plan", "cleared environment")


def test_build_accepts_unhooked_nvcc_with_planned_flags(directory):
    flags = run_cuda_arch("plan", "--gpus", "8.6", "--nvcc", find_nvcc(), "--format", "nvcc").stdout.strip()
    assert_output_contains(
        run_build(directory, f"mkdir .build && {WITHOUT_HOOK} nvcc {flags} -c a.cu -o .build/a.o"), "1 runs"
    )


@pytest.mark.parametrize(("architecture", "status"), [("sm_80", 1), ("sm_86", 0)])
def test_build_requires_planned_cubins_from_clang(architecture, status, directory):
    clang = f"{require_tool('clang++-22')} --cuda-path={TOOLS}/cuda-12.4/for-clang --offload-arch={architecture}"
    result = run_build(directory, f"{clang} -c a.cu", status=status)
    assert ("a.cu (sm_80) did not get the plan: the compiler is clang" in result.text) == bool(status)


def test_build_does_not_report_copied_library_as_unwrapped_compile(directory):
    build_library(directory / "../vendor/libv.so", "75")
    assert_output_contains(run_build(directory, "nvcc -c a.cu && cp ../vendor/libv.so ."), "1 jit, 1 runs")


def test_build_rejects_unobserved_object_that_needs_jit(directory):
    assert_output_contains(
        run_build(directory, f"nvcc -c a.cu && cp {compile_kernel('75')} b.o", status=1),
        "b.o (sm_75 compute_75) did not",
    )
