"""cuda-arch check and list, for each file format."""

import json
import os
import pty
import random
import shutil
import subprocess
from itertools import product

import pytest

from support.inputs import build_library, compile_kernel, link_with_nvcc, make_gencode_flags, write_fatbin_assembly
from support.project import make_params
from support.tools import (
    CUDA_ARCH,
    RTX_3080,
    TOOLS,
    assert_output_contains,
    check_files,
    find_nvcc,
    get_verdicts,
    list_cuobjdump_entries,
    make_environment,
    make_gpu_env,
    read_cases,
    require_tool,
    run_command,
    run_cuda_arch,
    select_slow_cases,
    slow,
)

DEVICE_VARIABLE = "__device__ int counter;\n"


@pytest.mark.parametrize("case", read_cases("verdicts.csv"))
def test_check_matches_verdict_table(case, tmp_path):
    path = build_library(tmp_path / "ext.so", *case["fatbins"].split("|"), toolkit=case["toolkit"])
    status = int(case["verdict"] == "fails")
    result = check_files(path, "--gpus", case["gpu"], "--driver", case["driver"], status=status)["ext.so"]["results"][0]
    assert (result["verdict"], str(result["error"] or "")) == (case["verdict"], case["error"])
    assert bool(result["fix"]) == bool(status)
    assert result["containers"] == case["fatbins"].count("|") + 1


def find_nvidia_library(name):
    """Returns the library from NVIDIA's wheels if they are installed (a toolkit may lack cuDNN), else the toolkit's."""
    toolkit_directory = find_nvcc().resolve().parents[1] / "lib64"
    directory = TOOLS / "nvidia-libraries" if (TOOLS / "nvidia-libraries").exists() else toolkit_directory.resolve()
    return min(directory.rglob(f"lib{name}.so*"))


GPUS = ["7.5", "8.0", "8.6", "8.9", "9.0", "10.0", "11.0", "12.0", "12.1"]


@pytest.mark.parametrize(
    "name",
    ["cublas", "cublasLt", "cusolver", "cusparse", "curand", "cudnn_ops", "cudnn_adv", "cudnn_engines_precompiled"],
)
def test_nvidia_libraries_fail_only_on_unsupported_gpus(name):
    library = find_nvidia_library(name)
    file = check_files(library, "--gpus", ",".join(["6.1", "7.0", *GPUS]))[library.name]
    assert [result["cc"] for result in file["results"] if result["verdict"] == "fails"] == ["6.1", "7.0", "11.0"]


def test_check_passes_cufft_kernels_embedded_as_data():
    assert len(check_files(find_nvidia_library("cufft"), "--gpus", ",".join(GPUS), status=0)) == 1


@slow
def test_check_evaluates_libtorch_and_cuda_10_cublas():
    file = check_files(
        require_tool(TOOLS / "libtorch/lib/libtorch_cuda.so"),
        "--gpus",
        "6.1 7.0 7.5 8.0 8.6 8.9 9.0 10.0 11.0 12.0 12.1",
    )
    assert [result["verdict"] for result in file["libtorch_cuda.so"]["results"]] == ["fails"] * 2 + ["runs"] * 9
    assert check_files(require_tool(TOOLS / "cuda-10.2/lib/libcublas.so"), "--gpus", "6.1 7.0 7.5", status=0)


def list_cuda_arch_entries(path):
    files = json.loads(run_cuda_arch("list", "--json", path).stdout)["files"]
    fatbins = [each for file in files for each in file["containers"] if each["role"] != "embedded"]
    found = [entry["image"].replace("f-", "-") for each in fatbins for entry in each["entries"]]
    return sorted(image for image in found if not image.endswith("lto"))


def test_list_matches_cuobjdump_on_toolkit_libraries():
    root = find_nvcc().resolve().parents[1]
    libraries = {
        path.resolve() for pattern in ["lib*/libcu*", "lib*/libnccl*"] for path in root.glob(pattern) if path.is_file()
    }
    total = 0
    for path in sorted(libraries):
        entries = list_cuda_arch_entries(path)
        assert entries == list_cuobjdump_entries(path, "-all"), path
        total += len(entries)
    assert total > 0


MODES = ["-O2", "--no-compress", "-Xfatbin=-compress-all", "-rdc=true"]
NEW_MODES = [f"--compress-mode={mode}" for mode in ["speed", "balance", "size"]]


@pytest.mark.parametrize(
    ("toolkit", "mode"),
    [
        *product(["12.4"], MODES),
        *product(["12.9", "13.2"], ["-O2", NEW_MODES[-1]]),
        *product(["13.0"], MODES + NEW_MODES),
        *select_slow_cases(*product(["12.9", "13.2"], MODES[1:] + NEW_MODES[:-1])),
    ],
)
def test_list_matches_cuobjdump_in_each_compression_mode(toolkit, mode):
    architectures = "80;90a-real" + ("" if toolkit == "12.4" else ";100f-real")
    path = compile_kernel(architectures, toolkit=toolkit, flags=("-c", mode))
    assert list_cuda_arch_entries(path) == list_cuobjdump_entries(path, "-all") != []
    assert "kernel scale_kernel" in check_files(path, "--gpus", "7.5", status=1)["scale.o"]["results"][0]["reason"]


@pytest.mark.parametrize(
    ("toolkit", "arch"),
    [("12.4", "90a"), ("12.9", "100a"), ("12.9", "100f"), ("13.0", "90a"), ("13.0", "86"), ("13.0", "120")],
)
@pytest.mark.parametrize(("flag", "kind"), [("-cubin", "real"), ("-ptx", "virtual"), ("-fatbin", "real")])
def test_check_identifies_standalone_files_by_content(toolkit, arch, flag, kind, tmp_path):
    shutil.copy(compile_kernel(f"{arch}-{kind}", toolkit=toolkit, flags=(flag,)), tmp_path / "no-extension")
    file = check_files(tmp_path, "--gpus", f"7.5,{arch.rstrip('af')}")["no-extension"]
    assert file["images"] == [f"{arch}-{kind}"]
    assert [result["verdict"] for result in file["results"]] == ["fails", "runs" if kind == "real" else "jit"]


def test_check_reads_static_and_thin_archives(tmp_path):
    names = ["good.o", "an_object_with_a_very_long_name.o"]
    shutil.copy(compile_kernel("86", "good"), tmp_path / names[0])
    shutil.copy(compile_kernel("75-real"), tmp_path / names[1])
    for flags in ["rcs", "rcsT"]:
        run_command("ar", flags, f"lib{flags}.a", *names, cwd=tmp_path)
        assert_output_contains(
            run_cuda_arch("check", tmp_path / f"lib{flags}.a", "--gpus", "8.6", status=1), f"scale.cu in {names[1]}"
        )
    (tmp_path / names[0]).unlink()
    assert_output_contains(
        run_cuda_arch("check", tmp_path / "librcsT.a", "--gpus", "8.6", status=2), names[0], "No such file"
    )
    os.mkfifo(tmp_path / names[0])
    assert_output_contains(
        run_cuda_arch("check", tmp_path / "librcsT.a", "--gpus", "8.6", status=2, timeout=60), "not a regular file"
    )


MINGW = "x86_64-w64-mingw32-g++-posix"
HOSTS = {
    "big-endian ELF": ('.nv_fatbin,"a"', "clang++-22 --target=powerpc64-linux-gnu -c"),
    "32-bit ELF": ('.nv_fatbin,"a"', "clang++-22 --target=arm-linux-gnueabi -c"),
    "COFF": ('.nv_fatbin,"dr"', "clang++-22 --target=x86_64-pc-windows-msvc -c"),
    "big COFF": ('.nv_fatbin,"dr"', f"{MINGW} -Wa,-mbig-obj -c"),
    "DLL": ('.nv_fatbin,"dr"', f"{MINGW} -shared -s"),
    "data section": ('.rodata\n.ascii "odd"', "cc -shared -Wa,--noexecstack"),
}


@pytest.mark.parametrize(("section", "command"), make_params(HOSTS))
def test_check_finds_fatbins_in_other_object_formats_and_data_sections(section, command, tmp_path):
    run_command(*command.split(), write_fatbin_assembly(tmp_path, section, "80-real"), "-o", "output.bin", cwd=tmp_path)
    results = check_files(tmp_path / "output.bin", "--gpus", "8.6,9.0")["output.bin"]["results"]
    assert [result["verdict"] for result in results] == ["runs", "fails"]


@pytest.mark.parametrize(
    ("source", "expected"),
    make_params({"stub": ("int host() { return 1; }\n", "runs"), "variable": (DEVICE_VARIABLE, "fails")}),
)
@pytest.mark.parametrize("flags", make_params({"plain": [], "compressed": ["--compress-mode=size"]}))
def test_check_ignores_stubs_but_evaluates_device_variables(source, expected, flags, tmp_path):
    objects = [compile_kernel("90-real"), compile_kernel("80-real", "other", source=source, flags=("-c", *flags))]
    assert get_verdicts(link_with_nvcc(tmp_path / "a.so", objects, flags=flags), "--gpus", "H100") == {"a.so": expected}


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_check_evaluates_separable_compilation(linker, tmp_path):
    require_tool(f"ld.{linker}")

    def link_and_check(object_architectures, link_architectures, gpus, plain=()):
        objects = [compile_kernel(each, f"part{i}", "12.9", ("-dc",)) for i, each in enumerate(object_architectures)]
        flags = [
            *make_gencode_flags(link_architectures),
            f"-Xcompiler=-fuse-ld={linker}",
            *(["-dlto"] if "lto" in object_architectures[0] else []),
        ]
        path = link_with_nvcc(tmp_path / "a.so", [*objects, *plain], "12.9", flags)
        return [result["verdict"] for result in check_files(path, "--gpus", gpus)["a.so"]["results"]]

    assert link_and_check(["80", "80"], "80-real", "7.5,8.6,9.0") == ["fails", "runs", "jit"]
    assert link_and_check(["80-real;90-real", "90-real"], "80-real;90-real", "8.0,9.0") == ["partial", "runs"]
    assert link_and_check(["80-real;90-real", "80-real"], "80-real;90-real", "8.0,9.0") == ["runs", "fails"]
    assert link_and_check(["80", "86-real"], "80-real", "8.6") == ["fails"]
    assert link_and_check(["80"], "80-virtual", "9.0") == ["jit"]
    assert link_and_check(["80"], "80-real", "8.0,9.0", plain=[compile_kernel("80-real", toolkit="12.9")]) == [
        "runs",
        "fails",
    ]
    assert link_and_check(["80-lto"], "80-real", "8.6,9.0") == ["runs", "fails"]
    assert get_verdicts(compile_kernel("80-lto", "part0", flags=("-dc",)), "--gpus", "8.6", status=0) == {
        "part0.o": "uncertain"
    }


@pytest.mark.parametrize("extension", ["so", "a", "fatbin", "cubin", "ptx"])
def test_check_exits_2_for_truncated_file(extension, tmp_path):
    valid_library = build_library(tmp_path / "good.so", "86")
    run_command("ar", "rcs", tmp_path / "complete.a", compile_kernel("86"), compile_kernel("86", "source0"))
    complete_files = {
        "so": valid_library,
        "a": tmp_path / "complete.a",
        "fatbin": compile_kernel("86", flags=("-fatbin",)),
    }
    complete_files |= {
        "cubin": compile_kernel("86-real", flags=("-cubin",)),
        "ptx": compile_kernel("86-virtual", flags=("-ptx",)),
    }
    data = (
        complete_files[extension].read_bytes().rstrip(b"\n")
        if extension == "ptx"
        else complete_files[extension].read_bytes()
    )
    min_size = data.index(b".entry") + 8 if extension == "ptx" else 9
    for size in [min_size, len(data) - 2, *random.Random(1).sample(range(min_size, len(data) - 2), 12)]:
        (tmp_path / f"truncated.{extension}").write_bytes(data[:size])
        result = run_cuda_arch("check", tmp_path / f"truncated.{extension}", valid_library, "--gpus", "8.6", status=2)
        assert (f"truncated.{extension}" in result.stderr, "good.so  runs" in result.stdout) == (True, True), size


@pytest.mark.parametrize("name", ["empty.so", "notes.txt", "pipe", "absent", "zeroed.so"])
def test_check_reports_name_of_unreadable_file(name, tmp_path):
    (tmp_path / "empty.so").touch()
    (tmp_path / "notes.txt").write_text("hello")
    os.mkfifo(tmp_path / "pipe")
    data = build_library(tmp_path / "zeroed.so", "86").read_bytes()
    (tmp_path / "zeroed.so").write_bytes(data.replace(b"\x50\xed\x55\xba", b"\0\0\0\0"))
    assert_output_contains(run_cuda_arch("check", tmp_path / name, "--gpus", "8.6", status=2, timeout=60), name)


def test_check_reports_missing_gpu_code_and_missing_gpu(tmp_path):
    assert_output_contains(run_cuda_arch("check", shutil.which("sh"), "--gpus", "8.6"), "No GPU code")
    assert_output_contains(run_cuda_arch("check", tmp_path, status=2), "No GPU to check against")


def test_check_report_sorts_by_verdict_and_honors_no_color(tmp_path):
    build_library(tmp_path / "a-good.so", "86")
    build_library(tmp_path / "b-bad.so", "86", "75-real")
    build_library(tmp_path / "c-partial.so", "86", "90a-real")
    result = run_cuda_arch("check", ".", cwd=tmp_path, env=make_gpu_env(RTX_3080), status=1)
    assert [line.split() for line in result.stdout.splitlines()[1:4]] == [
        ["./b-bad.so", "fails"],
        ["./c-partial.so", "partial"],
        ["./a-good.so", "runs"],
    ]
    assert_output_contains(
        result,
        "1 of 2 fatbins has no image for 8.6, only sm_75: source1.cu",
        "CUDA error 209",
        "cuda-arch build --gpus 8.6 --",
    )
    assert "\033" not in result.text
    run_cuda_arch("check", tmp_path / "c-partial.so", "--gpus", "8.6")
    run_cuda_arch("check", tmp_path / "c-partial.so", "--gpus", "8.6", "--strict", status=1)

    for env, expect_color in [({}, True), ({"NO_COLOR": "1"}, False)]:
        primary_fd, secondary_fd = pty.openpty()
        subprocess.run(
            [CUDA_ARCH, "check", tmp_path, "--gpus", "8.6"],
            stdout=secondary_fd,
            env=make_environment({"TERM": "xterm", **env}),
        )
        assert (b"\033[" in os.read(primary_fd, 65536)) == expect_color
