"""cuda-arch run is transparent to its child process, and reports the failing library."""

import os
import signal
import subprocess
import sys

import pytest

from support.inputs import build_library, make_distribution_files, write_files
from support.project import make_params
from support.tools import (
    CUDA_ARCH,
    H100,
    SOURCE,
    assert_output_contains,
    make_environment,
    make_gpu_env,
    require_tool,
    run_command,
    run_cuda_arch,
)

LOAD = "import ctypes, os, sys; [ctypes.CDLL(path) for path in sys.argv[2:]]; os._exit(int(sys.argv[1]))"


def run_library_loader(status, *libraries):
    return run_cuda_arch(
        "run", "--", sys.executable, "-c", LOAD, status, *libraries, env=make_gpu_env(H100), status=status
    )


def test_run_checks_only_libraries_that_child_loaded(tmp_path):
    build_library(tmp_path / "loaded.so", "75-real")
    build_library(tmp_path / "unused.so", "80-real")
    script = 'cat; echo "$1" >&2; "$2" -c "$3" 3 ./loaded.so; exit $?'
    command = ["sh", "-c", script, "sh", "[1,2]", sys.executable, LOAD]
    result = run_cuda_arch("run", "--", *command, cwd=tmp_path, input="in", env=make_gpu_env(H100), status=3)
    assert (result.stdout, result.stderr.splitlines()[0]) == ("in", "[1,2]")
    assert_output_contains(result, "loaded.so fails on NVIDIA H100 PCIe")
    assert "unused.so" not in result.stderr
    assert_output_contains(run_cuda_arch("run", "--", "no-such-command", status=127), "Cannot run no-such-command")


def test_run_does_not_report_optional_library(tmp_path):
    general = build_library(tmp_path / "general.so", "80-real;90-real;120")
    optional = build_library(tmp_path / "optional.so", "100a-real")
    assert run_library_loader(0, optional).text == ""
    (line,) = run_library_loader(1, general, optional).text.splitlines()
    assert "no cause in 2 loaded GPU files" in line
    assert "Not checked" in line


def test_run_reports_local_library_before_published_one(tmp_path):
    old = build_library(tmp_path / "x/local.so", "80-real")
    site = write_files(tmp_path / "site", make_distribution_files("a-published", "1", {"a.so": old.read_bytes()}))
    text = run_library_loader(
        1,
        old,
        site / "a.so",
        build_library(tmp_path / "optional.so", "100a-real"),
        build_library(tmp_path / "b.so", "90"),
    ).text
    assert text.index("local.so fails") < text.index("a-published 1 fails")
    assert "optional.so" not in text


def test_run_reports_partial_local_library_only_after_failure(tmp_path):
    local_library = build_library(tmp_path / "local.so", "80-real;90-real;120-real", "120-real")
    assert run_library_loader(0, local_library).text == ""
    assert_output_contains(run_library_loader(1, local_library), "local.so is partial", "source1")


def test_run_reraises_child_termination_signal():
    run_cuda_arch("run", "sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_run_delivers_signal_once(send):
    signal_counter = """import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
print("ready", flush=True)
signal.sigwait([signal.SIGUSR1])
print(signal.sigtimedwait([signal.SIGUSR1], 0.5))"""
    command = [CUDA_ARCH, "run", "--", sys.executable, "-c", signal_counter]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, env=make_environment(), start_new_session=True)
    assert process.stdout.readline() == b"ready\n"
    send(process.pid, signal.SIGUSR1)
    assert (process.stdout.read(), process.wait()) == (b"None\n", 0)


SMALL_STACK = """#include <pthread.h>
static void* run_thread(void* p) { return p; }
int main(int count, char** arguments) {
  pthread_attr_t small;
  pthread_t thread;
  pthread_attr_init(&small);
  if (count > 1) pthread_attr_setstacksize(&small, 1 << 17);
  return pthread_create(&thread, &small, run_thread, arguments) || pthread_join(thread, 0);
}"""
TLS_CASES = {
    "a small stack": ([], [], ["small"]),
    "jemalloc": ([], ["LD_PRELOAD=libjemalloc.so.2"], ["small"]),
    "ASan": (["-fsanitize=address"], [], []),
    "LSan": (["-fsanitize=leak"], [], []),
    "TSan": (["-fsanitize=thread"], [], []),
}


@pytest.mark.parametrize(("flags", "variables", "arguments"), make_params(TLS_CASES))
def test_run_starts_executables_with_large_thread_local_storage(flags, variables, arguments, tmp_path):
    run_command("cc", "-xc", "-", *flags, "-o", tmp_path / "app", input=SMALL_STACK)
    # The sanitizers of older compilers need a fixed address space.
    assert run_cuda_arch("run", "--", "setarch", "-R", "env", *variables, tmp_path / "app", *arguments).text == ""


def test_loader_hook_logs_libraries_on_aarch64(tmp_path):
    compiler = require_tool("aarch64-linux-gnu-g++")
    hook = [
        "-shared",
        "-fPIC",
        "-fno-exceptions",
        "-Wl,--as-needed",
        f"-I{SOURCE}",
        SOURCE / "cli/preload/loader_hook.cpp",
    ]
    run_command(compiler, *hook, "-o", tmp_path / "hook.so")
    run_command(compiler, "-xc++", "-", "-o", tmp_path / "app", input="int main() {}")
    (tmp_path / "log").touch()
    variables = ["-E", f"LD_AUDIT={tmp_path}/hook.so", "-E", f"CUDA_ARCH_LOAD_LOG={tmp_path}/log"]
    assert (
        run_command(require_tool("qemu-aarch64"), "-L", "/usr/aarch64-linux-gnu", *variables, tmp_path / "app").text
        == ""
    )
    assert b"libc.so.6" in (tmp_path / "log").read_bytes()
