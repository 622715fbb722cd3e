"""Compares the exit codes and machine-readable output of cuda-arch with data/recorded_behavior.json.

The expectations are recorded output, not a specification. After an intended change, run this test with
CUDA_ARCH_AUTO_RECORD=1 to rewrite them, and review the diff: the file has one line per command.
"""

import json
import os
import re
import shlex
import shutil

import pytest

from support.inputs import (
    build_library,
    compile_kernel,
    create_static_library,
    link_with_nvcc,
    make_container_image,
    make_distribution_files,
    make_gencode_flags,
    make_tar,
    make_zip,
    write_fatbin_assembly,
    write_files,
)
from support.tools import H100, RTX_3080, SOURCE, T4, make_gpu_env, read_cases, run_command, run_cuda_arch

EXPECTATIONS_PATH = SOURCE / "tests/data/recorded_behavior.json"
# Only the presence of these values is compared: their wording is not an interface.
TEXT_KEYS = {"reason", "fix", "message", "lost", "displayName", "description"}
# These depend on the toolchain, so only zero and nonzero are distinguished.
BYTE_COUNT_KEYS = {"size", "bytes"}
# The scheme and host of the package index in a suggested command.
URL_PREFIX = re.compile(r"https://[\w.-]+/")
PLAN_FORMATS = ["cmake", "nvcc", "torch", "numbers", "kokkos", "json"]
MATRIX_FORMATS = ["github", "gitlab", "presets"]

FLEET_FILES = {
    "gpus.csv": "name,driver_version,runner\nT4,580.65.06,t4\nA100,,self-hosted gpu\nA10,580.95.05,gpu self-hosted\n",
    "old-drivers.csv": "name,compute_cap,driver_version\nTesla T4,7.5,550.90.07\nTesla T4,7.5,535.129.03\nH100,9.0,\n",
    "unknown-gpu.csv": "name,runner\nNo Such GPU,pool\n",
    "sinfo.txt": "NODELIST GRES AVAIL_FEATURES\ng[01-04] gpu:a100:4(S:0-1) ib\nc01 (null) ib\ng09 gpu:8 ib,h100\n",
    "sinfo-unnamed.txt": "NODELIST GRES AVAIL_FEATURES\nnode07 gpu:4 ib\n",
    "scontrol.txt": "NodeName=g1 Arch=x86_64\n   AvailableFeatures=ib\n   Gres=gpu:l4:2\n",
    "nvidia-smi.txt": "GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-1)\n  MIG 1g.5gb      Device  0: (UUID: MIG-2)\n",
    "collect-env.txt": "GPU models and configuration:\nGPU 0: NVIDIA GeForce RTX 3080\nGPU 1: Tesla T4\n\nNvidia driver version: 470.82.01\n",
    "nodes.json": '{"kind": "Node", "metadata": {"name": "n1", "labels": {"cloud.google.com/gke-accelerator": "nvidia-l4"}}, "status": {"capacity": {"nvidia.com/gpu": "1"}}}',
    "truncated.json": '{"kind": "Node", "metadata": {',
    "empty.txt": "",
}


def normalize_json(value, key=None):
    if isinstance(value, dict):
        return {name: normalize_json(member, name) for name, member in value.items()}
    if isinstance(value, list):
        return [normalize_json(element, key) for element in value]
    if value and key in TEXT_KEYS:
        return "TEXT"
    return "NONZERO" if value and key in BYTE_COUNT_KEYS else value


class CommandRecorder:
    """Runs cuda-arch in `directory`, and collects [exit code, normalized stdout] by command line."""

    def __init__(self, directory):
        self.directory = directory
        self.results = {}

    def record_command(self, command_line, gpus=(), env=None):
        """`gpus` are those of the mock driver, and `env` holds additional environment variables."""
        env = env or {}
        arguments = shlex.split(command_line)
        result = run_cuda_arch(
            *arguments, status=None, cwd=self.directory, input="", env={**make_gpu_env(*gpus), **env}
        )
        stdout = URL_PREFIX.sub("URL/", result.stdout.replace(str(self.directory), "DIRECTORY"))
        output = normalize_json(json.loads(stdout)) if stdout.startswith("{") else stdout.splitlines()
        key = " ".join([*(f"{name}={value}" for name, value in env.items()), command_line, *(f"[{g}]" for g in gpus)])
        assert key not in self.results, f"duplicate command: {key}"
        self.results[key] = [result.returncode, output]

    def record_inspection(self, path, gpu_list):
        self.record_command(f"list --json {path}")
        self.record_command(f"check --json {path} --gpus {gpu_list}")


def read_case_rows(name):
    return [case.values[0] for case in read_cases(name)]


def read_library(directory, *architectures, toolkit="13.0"):
    return build_library(directory / "scratch.so", *architectures, toolkit=toolkit).read_bytes()


def write_fleet_files(directory):
    write_files(directory, {name: text.encode() for name, text in FLEET_FILES.items()})


def record_verdict_cases(recorder):
    for row in read_case_rows("verdicts.csv"):
        path = f"{row['id']}.so"
        build_library(recorder.directory / path, *row["fatbins"].split("|"), toolkit=row["toolkit"])
        recorder.record_command(shlex.join(["check", "--json", path, "--gpus", row["gpu"], "--driver", row["driver"]]))
    for path in ["hopper-only-source.so", "one-source-needs-new-ptx.so", "family-on-newer-minor.so"]:
        recorder.record_inspection(path, "7.5,8.6,9.0,10.0,12.0")
        recorder.record_command(f"supports --json {path}")
    recorder.record_command("check --json --strict hopper-only-source.so --gpus 12.0")
    recorder.record_command("check --json --strict old-wheel-with-ptx-on-rtx3080.so --gpus 8.6")
    recorder.record_command("check --json hard-coded-70-80-on-t4.so", gpus=(T4, H100))
    recorder.record_command("check --json hard-coded-70-80-on-t4.so", env={"AUTO_ARCH_GPUS": "A100"})
    write_fleet_files(recorder.directory)
    recorder.record_command("check --json runtime-a-major-ahead.so --gpus @old-drivers.csv")


def record_distributions(recorder):
    directory = recorder.directory
    general = read_library(directory, "50-real;60-real;70-real;75-real", toolkit="12.9")
    volta_ampere = read_library(directory, "70-real;80-real", toolkit="12.9")
    hopper = read_library(directory, "90a-real;90a-virtual")
    turing_with_ptx = read_library(directory, "75-real;75-virtual", toolkit="12.9")
    old_release = make_distribution_files("ext", "1.0", {"ext/core.so": volta_ampere})
    wheels = {
        "ext-1.0.whl": old_release,
        "ext-2.0.whl": make_distribution_files("ext", "2.0", {"ext/core.so": turing_with_ptx}),
        "optional.whl": make_distribution_files("optional", "1", {"core.so": general, "hopper.so": hopper}),
        "variants.whl": make_distribution_files("variants", "1", {"ops_sm80.so": volta_ampere, "ops_sm90.so": hopper}),
        "torchao.whl": make_distribution_files("torchao", "0.13.0", {"torchao/_C.so": hopper}),
        "pure.whl": make_distribution_files("pure", "1", {"pure.py": b""}),
    }
    write_files(directory, {name: make_zip(files) for name, files in wheels.items()})
    for path in wheels:
        recorder.record_command(f"check --json {path} --gpus 7.5,8.0,9.0")
    recorder.record_command("list --json variants.whl")
    recorder.record_command("check --json --strict pure.whl --gpus 8.0")
    recorder.record_command("check --json ext-2.0.whl --gpus 'Jetson AGX Orin'")
    recorder.record_command("supports --json optional.whl")
    recorder.record_command("supports --json ext-1.0.whl --against ext-1.0.whl")
    recorder.record_command("supports --json ext-2.0.whl --against ext-1.0.whl")

    site_packages = "lib/python3.11/site-packages"
    torch = make_distribution_files("torch", "2.9.0", {"torch/lib/libtorch_cuda.so": general})
    cusparselt = make_distribution_files("nvidia-cusparselt-cu12", "0.8.1", {"nvidia/lib/libcusparseLt.so.0": hopper})
    write_files(directory / "venv" / site_packages, old_release | torch | cusparselt | {"libcupti.so.13": hopper})
    recorder.record_command("check --json venv --gpus 7.5,9.0")

    layers = [
        {"opt/deleted.so": hopper, "opt/replaced.so": general},
        {"opt/.wh.deleted.so": b"", "opt/replaced.so": turing_with_ptx},
        {f"usr/{site_packages}/{path}": data for path, data in old_release.items()},
    ]
    for layout in ["old", "new", "oci"]:
        write_files(directory, {f"{layout}.tar": make_container_image(layers, layout)})
        recorder.record_command(f"check --json {layout}.tar --gpus 7.0,9.0")
    recorder.record_command("list --json oci.tar")
    recorder.record_command("supports --json oci.tar")
    compat_layer = {"opt/hopper.so": hopper, "usr/local/cuda/compat/libcuda.so.580.65.06": general}
    write_files(directory, {"compat.tar": make_container_image([compat_layer], "new")})
    recorder.record_command("check --json compat.tar --gpus H100 --driver 535.129.03")
    write_files(directory, {"nested.tar.gz": make_tar({"dist/ext-1.0.whl": make_zip(old_release)}, "gz")})
    recorder.record_command("check --json nested.tar.gz --gpus 9.0")


def record_file_formats(recorder):
    directory = recorder.directory
    create_static_library(directory / "static.a", compile_kernel("86"), compile_kernel("90-real", "source0"))
    inputs = {
        "object.o": compile_kernel("86"),
        "kernels.fatbin": compile_kernel("86", flags=("-fatbin",)),
        "kernels.cubin": compile_kernel("86-real", flags=("-cubin",)),
        "kernels.ptx": compile_kernel("86-virtual", flags=("-ptx",)),
    }
    for name, path in inputs.items():
        shutil.copy(path, directory / name)
    run_command(
        "cc",
        "-shared",
        "-Wa,--noexecstack",
        write_fatbin_assembly(directory, ".rodata", "80-real"),
        "-o",
        "data.so",
        cwd=directory,
    )
    for path in ["static.a", *inputs, "data.so"]:
        recorder.record_inspection(path, "8.0,8.6,9.0")
    recorder.record_command("supports --json static.a")
    recorder.record_command("check --json kernels.cubin kernels.ptx --gpus 8.6 --driver 12.4")


def record_separable_compilation(recorder):
    directory = recorder.directory
    for path, object_architectures, link_architectures in [
        ("relinked.so", ["80", "80"], "80-real"),
        ("newer-object.so", ["80-real;90-real", "90-real"], "80-real;90-real"),
        ("dropped-object.so", ["80", "86-real"], "80-real"),
    ]:
        objects = [compile_kernel(each, f"part{i}", "12.9", ("-dc",)) for i, each in enumerate(object_architectures)]
        link_with_nvcc(directory / path, objects, "12.9", make_gencode_flags(link_architectures))
        recorder.record_inspection(path, "7.5,8.0,8.6,9.0")
    recorder.record_command("supports --json relinked.so")
    create_static_library(
        directory / "unlinked.a", *(compile_kernel("80", f"part{i}", "12.9", ("-dc",)) for i in range(2))
    )
    shutil.copy(compile_kernel("80-lto", "part0", flags=("-dc",)), directory / "lto.o")
    for path in ["unlinked.a", "lto.o"]:
        recorder.record_inspection(path, "7.5,8.6,9.0")
    recorder.record_command("check --json --strict lto.o --gpus 8.6")


def record_bad_input(recorder):
    valid = read_library(recorder.directory, "90-real")
    wheel = make_zip(make_distribution_files("ext", "1", {"ext.so": valid}))
    files = {
        "truncated.so": valid[: len(valid) // 2],
        "empty.so": b"",
        "text.txt": b"not a binary\n",
        "truncated.whl": wheel[: len(wheel) // 2],
        "corrupt-member.whl": make_zip(make_distribution_files("ext", "1", {"ext.so": valid[:4096]})),
        "truncated.fatbin": compile_kernel("86", flags=("-fatbin",)).read_bytes()[:100],
    }
    write_files(recorder.directory, {**files, "valid.so": valid, "tree/not-an-archive.zip": b"text\n"})
    for path in [*files, "missing.so", "tree"]:
        recorder.record_inspection(path, "9.0")
        recorder.record_command(f"supports --json {path}")
    for command_line in [
        "check --json valid.so truncated.so --gpus 8.0",
        "check --json valid.so",
        "check --json valid.so --gpus 'No Such GPU'",
        "check --json valid.so --gpus 9.0 --driver x",
        "check --json valid.so --gpus @missing.csv",
        "check --json valid.so --no-such-flag",
        "check --json --gpus 9.0",
        "list --json",
        "supports --json",
        "supports --json valid.so --against missing.so",
    ]:
        recorder.record_command(command_line)


def record_plans(recorder):
    write_fleet_files(recorder.directory)
    requests = [
        shlex.join(["--gpus", row["gpus"], "--driver", row["driver"], "--toolkit", row["toolkit"]])
        + f" {row['options']}".rstrip()
        for row in read_case_rows("plans.csv")
    ]
    requests += [
        "--gpus @gpus.csv --toolkit 13.0",
        "--gpus @old-drivers.csv --toolkit 12.4",
        "--gpus A100 --toolkit 13.0 --compress size",
    ]
    for plan_format in PLAN_FORMATS:
        for request in requests:
            recorder.record_command(f"plan --platform x86_64 {request} --format {plan_format}")
        recorder.record_command(f"plan --toolkit 13.0 --format {plan_format}", gpus=(RTX_3080,))
    recorder.record_command("plan --platform x86_64 --toolkit 13.0")
    recorder.record_command("plan --platform aarch64 --toolkit 13.0 --gpus portable")
    recorder.record_command("plan --toolkit 13.0", env={"AUTO_ARCH_GPUS": "H100", "AUTO_ARCH_FEATURES": "specific"})
    recorder.record_command("plan --toolkit 13.0 --gpus A100 --format make")
    recorder.record_command("plan --toolkit 86 --gpus A100")


def record_fleets(recorder):
    write_fleet_files(recorder.directory)
    for path in [*FLEET_FILES, "missing.txt", "sinfo.txt collect-env.txt old-drivers.csv"]:
        recorder.record_command(f"fleet {path}")
    recorder.record_command("fleet sinfo-unnamed.txt --name node07=A100")
    for matrix_format in MATRIX_FORMATS:
        for request in [
            "--gpus @gpus.csv --toolkit 13.0",
            "--gpus @gpus.csv --toolkit 12.9 --features specific --no-ptx",
            "--gpus @gpus.csv --toolkit 13.0 --minimum 8.0",
            "--gpus @old-drivers.csv --toolkit 12.4",
            "--gpus @unknown-gpu.csv --toolkit 13.0",
        ]:
            recorder.record_command(f"matrix --platform x86_64 {request} --format {matrix_format}")
    recorder.record_command("matrix --platform x86_64 --gpus @gpus.csv --toolkit 13.0 --format gitlab --extends .job")
    recorder.record_command("matrix --gpus @gpus.csv --toolkit 13.0 --format jenkins")


SCENARIOS = {
    "verdict_cases": record_verdict_cases,
    "distributions": record_distributions,
    "file_formats": record_file_formats,
    "separable_compilation": record_separable_compilation,
    "bad_input": record_bad_input,
    "plans": record_plans,
    "fleets": record_fleets,
}


def write_expectations(expectations):
    sections = []
    for scenario in filter(expectations.__contains__, SCENARIOS):
        lines = [
            f"{json.dumps(command)}: {json.dumps(result, separators=(',', ':'))}"
            for command, result in expectations[scenario].items()
        ]
        sections.append(f'"{scenario}": {{\n' + ",\n".join(lines) + "\n}")
    EXPECTATIONS_PATH.write_text("{\n" + ",\n".join(sections) + "\n}\n")


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_output_matches_recording(scenario, tmp_path):
    recorder = CommandRecorder(tmp_path)
    SCENARIOS[scenario](recorder)
    expectations = json.loads(EXPECTATIONS_PATH.read_text()) if EXPECTATIONS_PATH.exists() else {}
    if os.environ.get("CUDA_ARCH_AUTO_RECORD") == "1":
        write_expectations({**expectations, scenario: recorder.results})
    else:
        assert recorder.results == expectations[scenario]
