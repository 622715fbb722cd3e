"""Benchmarks of the cuda-arch command."""

import json
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from measure import (
    Job,
    format_duration,
    measure_medians,
    measure_overheads,
    measure_peak_megabytes,
    print_heading,
    print_row,
    time_job,
)
from module import APP, FROM_SOURCE, create_project, make_configure_job
from paths import CUDA_ARCH, CUOBJDUMP, TOOLS, WORK

MODELS = [("Tesla T4", "7.5", "t4"), ("NVIDIA A100-SXM4-80GB", "8.0", "a100"), ("NVIDIA H100 PCIe", "9.0", "h100")]


def make_check_job(path: Path) -> Job:
    return Job([CUDA_ARCH, "check", path, "--gpus", "H100"], statuses=(0, 1))


def make_cuobjdump_job(directory: Path, setup_command: str = "true") -> Job:
    script = f'{setup_command} && find "$1" -type f -name "*.so*" -exec "$2" -lelf -lptx {{}} ";"'
    return Job(["sh", "-c", script, "sh", directory, CUOBJDUMP])


def benchmark_check() -> None:
    print_heading("`check` on", "Time", "Peak", "Baseline", "Baseline time", "Baseline peak", "Times faster")
    toolkit = Path(shutil.which("nvcc") or "").resolve().parents[1] / "lib64"
    torch, blas, fft = TOOLS / "libtorch/lib/libtorch_cuda.so", toolkit / "libcublasLt.so", toolkit / "libcufft.so"
    wheel = next((TOOLS / "wheels").glob("torch-*.whl"))
    unzip = make_cuobjdump_job(WORK / "unzipped", f'unzip -qo "{wheel}" -d "$1"')
    for name, path, baseline_name, baseline in [
        ("`libtorch_cuda.so` 2.10", torch, "cuobjdump", Job([CUOBJDUMP, "-lelf", "-lptx", torch])),
        ("cuBLASLt", blas, "cuobjdump", Job([CUOBJDUMP, "-lelf", "-lptx", blas])),
        ("cuFFT", fft, "reading it once", Job(["cat", fft])),
        ("the torch 2.11 wheel", wheel, "unzip, cuobjdump", unzip),
        ("the same", wheel, "inflating alone (`unzip -t`)", Job(["unzip", "-qt", wheel])),
        ("a torch 2.11 environment", TOOLS / "torch", "cuobjdump", make_cuobjdump_job(TOOLS / "torch")),
    ]:
        peaks = [f"{measure_peak_megabytes(job):.0f} MB" for job in [make_check_job(path), baseline]]
        count = 21 if path in (fft, blas) else 3
        seconds, baseline_seconds = measure_medians([make_check_job(path), baseline], count)
        print_row(
            name,
            format_duration(seconds),
            peaks[0],
            baseline_name,
            format_duration(baseline_seconds),
            peaks[1],
            f"{baseline_seconds / seconds:.1f}",
        )


def benchmark_published_wheels() -> None:
    """Uses the wheels that the slow tests download."""
    print_heading("Wheel", "`check`", "Peak", "`supports`", "`unzip -t`", "Times faster")
    for wheel in sorted((TOOLS / "published").glob("*/*.whl")):
        peak = measure_peak_megabytes(make_check_job(wheel))
        seconds, supports, baseline_seconds = measure_medians(
            [make_check_job(wheel), Job([CUDA_ARCH, "supports", wheel]), Job(["unzip", "-qt", wheel])], 1
        )
        print_row(
            wheel.parent.name,
            format_duration(seconds),
            f"{peak:.0f} MB",
            format_duration(supports),
            format_duration(baseline_seconds),
            f"{baseline_seconds / seconds:.1f}",
        )


def benchmark_container_image() -> None:
    """The container image has four identical layers, each with the GPU libraries of the torch environment."""
    directory = WORK / "image"
    (directory / "blobs/sha256").mkdir(parents=True)
    layers = [directory / f"blobs/sha256/{i}" for i in range(4)]
    site = next((TOOLS / "torch/lib").glob("*/site-packages"))
    time_job(Job(["sh", "-c", 'tar -C "$0" -c nvidia | zstd -q --format=gzip -1 > "$1"', site, layers[0]]))
    for layer in layers[1:]:
        layer.hardlink_to(layers[0])
    (directory / "manifest.json").write_text(
        json.dumps([{"Layers": [str(path.relative_to(directory)) for path in layers]}])
    )
    image = WORK / "image.tar"
    time_job(Job(["tar", "-C", directory, "--hard-dereference", "-cf", image, "blobs", "manifest.json"]))
    size = len(layers) * sum(path.stat().st_size for path in (site / "nvidia").rglob("*")) / 1e9
    parallel_gzip = Job(["sh", "-c", 'for layer; do gzip -dc "$layer" & done; wait', "sh", *layers])
    peak = measure_peak_megabytes(make_check_job(image))
    seconds, baseline_seconds = measure_medians([make_check_job(image), parallel_gzip], 1)
    print_heading("Image", "`check`", "Peak", "gzip on its layers, in parallel", "Times faster")
    print_row(
        f"{size:.1f} GB",
        format_duration(seconds),
        f"{peak:.0f} MB",
        format_duration(baseline_seconds),
        f"{baseline_seconds / seconds:.1f}",
    )


def generate_fleet_csv(node_count: int) -> str:
    lines = (f"{MODELS[i % 3][0]}, {MODELS[i % 3][1]}, 580.65.{i % 99}, pool{i % 200}\n" for i in range(node_count))
    return "".join("name, compute_cap, driver_version, runner\n" + line * 8 for line in lines)


def generate_scontrol_output(node_count: int) -> str:
    record = (
        "NodeName=n{} Arch=x86_64\n   AvailableFeatures=ib\n   Gres=gpu:{}:8(S:0-1)\n   OS=Linux 6.1\n   State=IDLE\n\n"
    )
    return "".join(record.format(i, MODELS[i % 3][2]) for i in range(node_count))


def generate_kubectl_output(node_count: int) -> str:
    def make_node(i: int) -> dict[str, object]:
        labels = {f"example.com/label{k}": "value" for k in range(20)} | {"nvidia.com/gpu.product": MODELS[i % 3][0]}
        status = {"capacity": {"nvidia.com/gpu": "8"}, "images": [{"names": ["x" * 80], "sizeBytes": 1}] * 10}
        return {"metadata": {"name": f"n{i}", "labels": labels}, "status": status}

    return json.dumps({"items": [make_node(i) for i in range(node_count)]}, indent=4)


def write_input(generate: Callable[[int], str], node_count: int) -> Path:
    path = WORK / f"{generate.__name__}-{node_count}"
    path.write_text(generate(node_count))
    return path


def create_object_files(count: int) -> Path:
    directory = WORK / f"libraries-{count}"
    if not directory.exists():
        main = create_project(directory.name, "") / "main.cu"
        subprocess.run(["nvcc", "-c", "-arch=sm_75", main, "-o", directory / "0.o"], check=True)
        for i in range(1, count):
            shutil.copy(directory / "0.o", directory / f"{i}.o")
    return directory


def benchmark_scaling() -> None:
    print_heading("Work", "1,000", "10,000", "Growth")
    planning = ["--toolkit", "13.0", "--gpus"]
    commands: dict[str, Callable[[int], list[str | Path]]] = {
        "`fleet`, nodes from nvidia-smi": lambda n: ["fleet", write_input(generate_fleet_csv, n)],
        "`fleet`, nodes from scontrol": lambda n: ["fleet", write_input(generate_scontrol_output, n)],
        "`fleet`, nodes from kubectl": lambda n: ["fleet", write_input(generate_kubectl_output, n)],
        "`plan`, nodes": lambda n: ["plan", *planning, f"@{write_input(generate_fleet_csv, n)}"],
        "`matrix`, nodes": lambda n: ["matrix", *planning, f"@{write_input(generate_fleet_csv, n)}"],
        "`list`, files": lambda n: ["list", create_object_files(n)],
        "`check --json`, files": lambda n: ["check", "--json", "--gpus", "H100", create_object_files(n)],
    }
    for name, command in commands.items():
        small, large = measure_medians([Job([CUDA_ARCH, *command(n)]) for n in [1000, 10000]], 5)
        print_row(name, format_duration(small), format_duration(large), f"{large / small:.1f}")

    directory = create_project("fleet", FROM_SOURCE + APP)
    jobs = [
        make_configure_job(directory, f"-DAUTO_ARCH_GPUS={gpus}")
        for gpus in ["T4", *(f"@{write_input(generate_fleet_csv, n)}" for n in [1000, 10000])]
    ]
    time_job(jobs[0])
    _, small, large = measure_overheads(jobs, 5)
    print_row(
        "added to a configure (from source), nodes",
        format_duration(small),
        format_duration(large),
        f"{large / small:.1f}",
    )

    print_heading("Work", "Time")
    importing: list[str | Path] = [TOOLS / "torch/bin/python", "-c", "import torch"]
    print_row(
        "`detect`, with no driver",
        format_duration(measure_medians([Job([CUDA_ARCH, "detect"], statuses=(0, 1))], 11)[0]),
    )
    print_row(
        "`plan`, querying nvcc", format_duration(measure_medians([Job([CUDA_ARCH, "plan", "--gpus", "H100"])], 11)[0])
    )
    doctor = Job([CUDA_ARCH, "doctor", "--gpus", "H100"], env={"VIRTUAL_ENV": str(TOOLS / "torch")})
    print_row("`doctor`, on the torch environment", format_duration(measure_medians([doctor], 5)[0]))
    jobs = [Job(importing), Job([CUDA_ARCH, "run", "--gpus", "H100", "--", *importing])]
    print_row("added by `run` to `import torch`", format_duration(measure_overheads(jobs, 7)[1]))
