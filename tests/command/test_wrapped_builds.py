"""cuda-arch build, with each build system and compiler cache."""

import json
import shutil
import signal
import sys

import pytest

from support.inputs import build_library, write_files
from support.project import make_kernel_source
from support.tools import (
    H100,
    SOURCE,
    TOOLS,
    assert_output_contains,
    find_nvcc,
    get_built_targets,
    make_gpu_env,
    parse_targets,
    require_tool,
    run_command,
    run_cuda_arch,
    run_wrapped,
    slow,
)

PINNED = "-gencode arch=compute_70,code=sm_70"
OLD = "-gencode arch=compute_75,code=sm_75"
PLAN = parse_targets("86-real;86-virtual")


@pytest.fixture
def directory(tmp_path):
    sources = {
        "a.cu": make_kernel_source("a"),
        "b.cu": make_kernel_source("b"),
        "main.cu": make_kernel_source("c") + "int main() {}\n",
    }
    return write_files(tmp_path / "a project", {name: text.encode() for name, text in sources.items()})


def write_makefile(directory, flags, compiler="nvcc"):
    rules = f"lib.so: a.o b.o\n\tc++ -shared $^ -o $@\n%.o: %.cu\n\t{compiler} {flags} -Xcompiler -fPIC -c $<\n"
    (directory / "Makefile").write_text(rules)


@pytest.mark.parametrize("compiler", ["nvcc", "$(CUDA_HOME)/bin/nvcc"])
def test_build_applies_plan_to_make(directory, compiler):
    write_makefile(directory, PINNED, compiler)
    result = run_wrapped(directory, "make", "-j2", env={"CUDA_HOME": find_nvcc("12.4").parents[1]})
    assert_output_contains(
        result, "2 nvcc calls got sm_86 compute_86", "instead of sm_70", "3 files with GPU code: 3 runs"
    )
    assert len(result.stderr.splitlines()) == 2
    assert get_built_targets(directory / "lib.so") == PLAN


def test_build_applies_plan_to_cmake_without_changing_its_cache(directory):
    cmakelists = (
        "project(p CUDA)\nadd_executable(app main.cu)\nset_property(TARGET app PROPERTY CUDA_ARCHITECTURES 70)\n"
    )
    (directory / "CMakeLists.txt").write_text("cmake_minimum_required(VERSION 3.20)\n" + cmakelists)
    run_wrapped(directory, "sh", "-c", "cmake -GNinja -B out && cmake --build out")
    assert get_built_targets(directory / "out/app") == PLAN
    assert_output_contains(
        run_wrapped(directory, "cmake", "--build", "out"), "no call of nvcc was seen", "2 files with GPU code: 2 runs"
    )
    assert "CMAKE_CUDA_ARCHITECTURES:STRING=75\n" in (directory / "out/CMakeCache.txt").read_text()
    assert run_command("grep", "-rIlE", r"cuda-arch-hook|/shim\b", directory, status=1).stdout == ""


def test_build_applies_plan_to_meson(directory):
    (directory / "meson.build").write_text(
        "project('p', 'cuda')\nexecutable('app', 'main.cu', cuda_args: '-arch=sm_70')\n"
    )
    run_wrapped(directory, "sh", "-c", "meson setup out && ninja -C out")
    assert get_built_targets(directory / "out/app") == PLAN


@pytest.mark.parametrize("isolation", [[], ["--no-build-isolation"]])
def test_build_checks_pip_output_in_temporary_directory(directory, isolation):
    backend = f"""import subprocess, tempfile, zipfile
def build_wheel(out, *_, **__):
    with tempfile.TemporaryDirectory() as work, zipfile.ZipFile(out + "/p-1-py3-none-any.whl", "w") as wheel:
        subprocess.run(f"nvcc {PINNED} -shared -Xcompiler -fPIC a.cu -o {{work}}/p.so", shell=True, check=True)
        wheel.write(work + "/p.so", "p.so")
        for name, text in dict(METADATA="Name: p\\nVersion: 1", WHEEL="Wheel-Version: 1.0", RECORD="").items():
            wheel.writestr("p-1.dist-info/" + name, "Metadata-Version: 2.1\\n" + text)
    return "p-1-py3-none-any.whl"
"""
    (directory / "backend.py").write_text(backend)
    (directory / "pyproject.toml").write_text(
        '[build-system]\nrequires=[]\nbuild-backend="backend"\nbackend-path=["."]\n'
    )
    assert_output_contains(
        run_wrapped(directory, "pip", "install", "--no-index", "--target", "../site", *isolation, "."), "1 runs"
    )
    assert get_built_targets(directory / "../site/p.so") == PLAN


@pytest.mark.parametrize("form", ["prefix", "link"])
def test_ccache_returns_correct_objects_with_and_without_wrapper(directory, form):
    (directory / "links").mkdir()
    (directory / "links/nvcc").symlink_to(require_tool("ccache"))
    env = {"CCACHE_DIR": directory / "../cache", "CCACHE_PATH": find_nvcc().parent}
    command = [*(["ccache", "nvcc"] if form == "prefix" else [directory / "links/nvcc"]), "-arch=sm_75", "-c", "a.cu"]
    for gpus in [None, "8.6", "9.0", "8.6", None]:
        if gpus:
            run_wrapped(directory, *command, gpus=gpus, env=env)
        else:
            run_command(*command, cwd=directory, env=env)
        cc = (gpus or "7.5").replace(".", "")
        assert get_built_targets(directory / "a.o") == {f"{cc}-real", f"{cc}-virtual"}
    assert "direct_cache_hit\t2" in run_command("ccache", "--print-stats", env=env).stdout


def test_build_rejects_statically_linked_sccache(directory):
    program = "#include <unistd.h>\n#include <wait.h>\nint main(int s, char** v) { if (!fork()) execvp(v[1], v + 1);"
    run_command(
        "cc", "-static", "-xc", "-", "-o", "sccache", input=program + "wait(&s); return s != 0; }", cwd=directory
    )
    assert_output_contains(
        run_wrapped(directory, "./sccache", "nvcc", "-c", "a.cu", status=1), "sccache", "Build without it"
    )


def test_build_reports_stale_object(directory):
    write_makefile(directory, OLD, find_nvcc())
    run_command("make", cwd=directory)
    assert_output_contains(
        run_wrapped(directory, "make", status=1), "no call of nvcc was seen", "is stale", "make clean"
    )
    (directory / "b.o").unlink()
    result = run_wrapped(directory, "make", status=1)
    assert_output_contains(result, "lib.so fails", "a.o is stale")
    assert result.text.count("make clean") == 1


@pytest.mark.parametrize("tool", ["make", "ninja"])
def test_build_reports_stale_up_to_date_executable(directory, tmp_path, tool):
    rules = {
        "make": ("Makefile", "all: one two\none two: main.cu\n\t{} $< -o $@\n"),
        "ninja": ("build.ninja", "rule r\n  command = {} $in -o $out\nbuild one: r main.cu\nbuild two: r main.cu\n"),
    }
    name, text = rules[tool]
    (directory / name).write_text(text.format(f"{find_nvcc()} {OLD}"))
    run_command(tool, "one", cwd=directory)
    env = {"TMPDIR": write_files(tmp_path / "a b", {"there": b""})}
    assert_output_contains(run_wrapped(directory, tool, "two", env=env), "1 file with GPU code: 1 runs")
    (directory / "two").unlink()
    assert_output_contains(
        run_wrapped(directory, tool, env=env, status=1), "one fails", "one is stale", "1 fails, 1 runs"
    )
    assert_output_contains(run_wrapped(tmp_path / "a b", tool, "-C", directory, status=1), "one is stale")


@pytest.mark.parametrize("preloaded", ["", "libm.so.6"])
def test_build_tool_children_inherit_original_ld_preload(directory, preloaded):
    (directory / "Makefile").write_text("all:\n\t@echo $${LD_PRELOAD-none}\n")
    result = run_wrapped(directory, "make", env={"LD_PRELOAD": preloaded} if preloaded else {}, status=1)
    assert result.stdout.strip() == (preloaded or "none")


def test_build_reports_stale_extension_in_setuptools_staging_directory(directory):
    staging_directory = "build/lib.linux-x86_64-cpython-311"
    build_library(directory / staging_directory / "p/old.so", "75-real")
    build_library(directory / "unrelated/old.so", "75-real")
    result = run_wrapped(
        directory, "nvcc", "-shared", "-Xcompiler=-fPIC", "a.cu", "-o", f"{staging_directory}/new.so", status=1
    )
    assert_output_contains(result, "p/old.so fails", "1 fails, 1 runs")


def test_build_reports_stale_object_for_newer_gpus(directory):
    write_makefile(directory, "-arch=sm_90", find_nvcc())
    run_command("make", "a.o", cwd=directory)
    assert_output_contains(run_wrapped(directory, "make", gpus="7.5,8.0,9.0"), "a.o is unavailable on", "a.o is stale")


def test_build_reports_stale_object_on_nvcc_link_line(directory):
    run_wrapped(directory, "nvcc", "-c", "b.cu", gpus="8.0,9.0,10.0")
    result = run_wrapped(directory, "nvcc", "main.cu", "b.o", "-o", "app", gpus="7.5,8.0,9.0,10.0", status=1)
    assert_output_contains(result, "b.o fails on", "b.o is stale")


@pytest.mark.parametrize(
    "library_architecture,gpus,status", [("90", "8.6", 1), ("90", "9.0", 0), ("90", "portable", 0), ("90a", "8.6", 0)]
)
def test_build_checks_needed_shared_library(directory, library_architecture, gpus, status):
    build_library(directory / "../vendor/libv.so", f"{library_architecture}-real")
    result = run_wrapped(
        directory, "nvcc", "main.cu", "-L", "../vendor", "-Xlinker=--no-as-needed,-lv", gpus=gpus, status=status
    )
    assert ("libv.so fails" in result.text) == bool(status)


def test_build_reports_single_image_of_cubin_output(directory):
    result = run_wrapped(directory, "nvcc", "-cubin", "a.cu", gpus="T4,H100", status=1)
    assert_output_contains(result, "got one image", "a.cu (sm_75)", "a.cubin fails on H100")
    assert "sm_90" not in result.text


def test_build_fails_for_hopper_only_executable(directory):
    script = "nvcc -c a.cu && nvcc -gencode=arch=compute_90a,code=sm_90a main.cu -o app"
    assert_output_contains(run_wrapped(directory, "sh", "-c", script, status=1), "app fails", "1 fails, 1 runs")


def test_build_exits_2_for_unreadable_output(directory):
    (directory / "junk.s").write_text('.section .nv_fatbin,"a"\n.ascii "this is not a valid fatbin."\n')
    script = "nvcc -c a.cu && cc -shared junk.s -o ../junk.so"
    assert_output_contains(run_wrapped(directory, "sh", "-c", script, status=2), "junk.so", "truncated or corrupt file")


def test_build_reads_fleet_file_from_pipe(directory):
    run_wrapped(directory, "sh", "-c", "cd .. && nvcc -c */a.cu", gpus="@-", input="RTX 3080\n")
    assert get_built_targets(directory / "../a.o") == PLAN


def test_build_reports_cleared_environment(directory):
    script = f'nvcc -c a.cu && env -i PATH="$PATH" nvcc {OLD} -c b.cu'
    assert_output_contains(run_wrapped(directory, "sh", "-c", script, status=1), "b.o fails", "cleared environment")


def test_build_fails_without_gpu_code(directory):
    assert_output_contains(run_wrapped(directory, "true", status=1), "no GPU code was seen", "--check")
    run_command(find_nvcc(), "-arch=sm_86", "-c", "a.cu", "-o", "../a.o", cwd=directory)
    assert_output_contains(run_wrapped(directory, "true", options=["--check", "../a.o"]), "1 runs")


def test_build_falls_back_to_original_flags_for_source_that_needs_newer_gpu(directory):
    (directory / "a.cu").write_text("__global__ void sum(int* p) { *p = __reduce_add_sync(1, *p); }\n")
    result = run_wrapped(
        directory, "nvcc", "-gencode=arch=compute_80,code=sm_80", "-c", "a.cu", gpus="T4,H100", status=1
    )
    assert_output_contains(result, "kept the project's list", "a.cu (sm_80)", "a.o fails on T4")
    assert "error:" not in result.text
    assert get_built_targets(directory / "a.o") == parse_targets("80-real;90-real")


def test_build_preserves_architecture_specific_flags(directory):
    result = run_wrapped(directory, "sh", "-c", "nvcc -c a.cu && nvcc -gencode=arch=compute_90a,code=sm_90a -c b.cu")
    assert_output_contains(result, "unchanged, with only a or f targets", "b.cu (sm_90a)")
    assert get_built_targets(directory / "b.o") == {"90a-real"}


@pytest.mark.parametrize("gpus", ["8.6", "8.6,9.0"])
@pytest.mark.parametrize(
    "script",
    [
        "nvcc $0 -dc main.cu && nvcc $0 -dlink main.o && nvcc $0 main.o -o app",
        "nvcc $0 -dlto -dc main.cu && nvcc $0 -dlto main.o -o app",
        "nvcc $0 -dlto main.cu -o app",
    ],
)
def test_build_applies_plan_to_device_links(directory, script, gpus):
    run_wrapped(
        directory,
        "sh",
        "-c",
        script,
        "-arch=sm_70",
        gpus=gpus,
        env={"PATH": f"{find_nvcc('13.2').parent}:/usr/bin:/bin"},
    )
    report = json.loads(run_cuda_arch("check", "--json", directory / "app", "--gpus", gpus).stdout)
    assert {result["verdict"] for result in report["files"][0]["results"]} == {"runs"}


def test_build_plans_separately_for_each_toolkit(directory):
    run_wrapped(
        directory, "sh", "-c", '"$0" -c a.cu && "$1" -c b.cu', find_nvcc("12.4"), find_nvcc("13.0"), gpus="all-major"
    )
    assert "50-real" in get_built_targets(directory / "a.o") - get_built_targets(directory / "b.o")
    assert_output_contains(
        run_wrapped(directory, "nvcc", "-c", "a.cu", gpus="GTX 1080 Ti", status=1), "GTX 1080 Ti", "12.9"
    )


def test_build_detects_gpus_by_default(directory):
    run_cuda_arch("build", find_nvcc(), "-c", "a.cu", cwd=directory, env=make_gpu_env(H100))
    assert get_built_targets(directory / "a.o") == parse_targets("90-real;90-virtual")
    assert_output_contains(run_cuda_arch("build", find_nvcc(), "-c", "a.cu", cwd=directory), "no GPU found", "portable")


def test_build_forwards_streams_signals_and_exit_status(directory, tmp_path):
    (tmp_path / "tmp").mkdir()
    result = run_wrapped(
        directory, "sh", "-c", "cat; echo err >&2; exit 5", input="in", status=5, env={"TMPDIR": tmp_path / "tmp"}
    )
    assert (result.stdout, result.stderr) == ("in", "err\n")
    run_wrapped(
        directory,
        sys.executable,
        "-c",
        "import os; os.abort()",
        status=-signal.SIGABRT,
        env={"TMPDIR": tmp_path / "tmp"},
    )
    assert list((tmp_path / "tmp").iterdir()) == []


@slow
@pytest.mark.parametrize("gpus", ["8.8", "100f", "H100"])
def test_build_overrides_pinned_torch_extension(tmp_path, gpus):
    directory = shutil.copytree(SOURCE / "examples/pinned-extension", tmp_path / "pointops")
    python = TOOLS / "torch/bin/python"
    assert_output_contains(
        run_wrapped(directory, python, "-m", "pip", "wheel", "--no-build-isolation", ".", gpus=gpus), "runs"
    )
    assert_output_contains(
        run_wrapped(directory, python, "at_run_time.py", gpus=gpus, env={"TORCH_EXTENSIONS_DIR": tmp_path / "cache"}),
        "runs",
    )
