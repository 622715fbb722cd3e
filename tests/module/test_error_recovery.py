"""After a failure, the next configure either recovers or reports the cause. A stale plan is never used."""

import os
import shutil
import signal
import subprocess
import time

import pytest

from support.project import APP, PROJECT
from support.tools import (
    A100,
    CUDA_ARCH,
    RTX_5090,
    SOURCE,
    T4,
    assert_output_contains,
    find_nvcc,
    make_environment,
    make_gpu_env,
    run_in_mount_namespace,
)

FULL_DISK = 'mount -t tmpfs -o size=4k none "$1"; fallocate -l 4096 "$1/filler"; '


@pytest.fixture
def vendored(project):
    for name in ["cmake", "probe", "verify"]:
        shutil.copytree(SOURCE / name, project.source / "module" / name)
    project.shares_toolchain_cache = False
    return project.write_cmakelists(PROJECT, "include(module/cmake/CudaArchAuto.cmake)\n", APP)


def start_configure(project, *options):
    command = [
        "cmake",
        "-S",
        project.source,
        "-B",
        project.binary,
        "-GNinja",
        f"-DCMAKE_CUDA_COMPILER={find_nvcc()}",
        *options,
    ]
    return subprocess.Popen(
        command, env=make_environment(make_gpu_env(T4)), stdout=subprocess.DEVNULL, start_new_session=True
    )


def test_configure_recovers_after_kill_during_probe_compilation(vendored, tmp_path):
    slow_compiler = tmp_path / "slow-c++"
    slow_compiler.write_text(
        f'#!/bin/sh\ncase "$*" in *" -c "*) exec c++ "$@";; esac\nc++ "$@"\n'
        f'truncate -s 999 "{vendored.binary}/CMakeFiles/CudaArchAuto/cuda-arch-probe"\ntouch "$0.ready"\nsleep 60\n'
    )
    slow_compiler.chmod(0o755)
    process = start_configure(vendored, f"-DAUTO_ARCH_HOST_CXX={slow_compiler}")
    while not slow_compiler.with_suffix(".ready").exists():
        assert process.poll() is None
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    vendored.configure("-UAUTO_ARCH_HOST_CXX", env=make_gpu_env(A100))
    assert vendored.read_plan() == "80-real;80-virtual"


def test_concurrent_configures_produce_valid_plan(vendored):
    vendored.configure(env=make_gpu_env(A100))
    shutil.rmtree(vendored.binary / "CMakeFiles/CudaArchAuto")
    statuses = [process.wait() for process in [start_configure(vendored), start_configure(vendored)]]
    assert 0 in statuses
    assert vendored.read_plan() == "75-real;75-virtual"


def test_plan_follows_module_update_and_compiler_change(vendored):
    vendored.configure(env=make_gpu_env(RTX_5090))
    source = vendored.source / "module/probe/plan/plan_format.cpp"
    source.write_text(source.read_text().replace('" PTX" : ""', '" PTX" : " updated"'))
    assert_output_contains(vendored.build(env=make_gpu_env(RTX_5090)), "sm_120 updated")
    vendored.configure(f"-DCMAKE_CUDA_COMPILER={find_nvcc('12.4')}", env=make_gpu_env(RTX_5090), expect_warning=True)
    assert vendored.read_plan() == "90-virtual"


def test_probe_compile_error_suggests_host_compiler_setting(vendored):
    assert_output_contains(
        vendored.assert_configure_fails("-DAUTO_ARCH_HOST_CXX=no-such-compiler"),
        "cannot compile cuda-arch-probe",
        "-DAUTO_ARCH_HOST_CXX=",
    )


def test_configure_succeeds_with_read_only_source_tree(vendored, tmp_path):
    script = 'mount --bind "$1" "$1"; mount -o remount,bind,ro "$1"; cmake -S "$1" -B "$2" -GNinja'
    assert_output_contains(
        run_in_mount_namespace(
            script, vendored.source, tmp_path / "out", env={**make_gpu_env(T4), "CUDACXX": find_nvcc()}
        ),
        "CudaArchAuto: 75 (",
    )


def test_configure_reports_full_disk_and_recovers(project):
    project.write_default_cmakelists(APP).configure(env=make_gpu_env(T4))
    work = project.binary / "CMakeFiles/CudaArchAuto"
    assert_output_contains(
        run_in_mount_namespace(
            FULL_DISK + 'cmake "$2"', work, project.binary, env=make_gpu_env(A100), status="nonzero"
        ),
        "free space",
    )
    assert not (project.binary / "cuda-arch-plan.json").exists()
    project.configure(env=make_gpu_env(A100))
    assert project.read_plan() == "80-real;80-virtual"


def test_command_handles_closed_pipe_and_full_output_device(tmp_path):
    command = [CUDA_ARCH, "plan", "--gpus", "T4", "--toolkit", "13.0"]
    read_end, write_end = os.pipe()
    os.close(read_end)
    closed = subprocess.run(command, stdout=write_end, stderr=subprocess.PIPE)
    assert (closed.returncode, closed.stderr) == (-signal.SIGPIPE, b"")
    result = run_in_mount_namespace(FULL_DISK + 'out=$1/out; shift; "$@" > "$out"', tmp_path, *command, status=2)
    assert result.stderr == "Cannot write the result: No space left on device\n"
