"""Benchmarks of the CMake module."""

import shutil
from pathlib import Path

from measure import Job, format_duration, measure_medians, measure_overheads, print_heading, print_row, time_job
from paths import PREFIX, SOURCE, WORK

FROM_SOURCE = f'include("{SOURCE}/cmake/CudaArchAuto.cmake")\n'
INSTALLED = f'include("{PREFIX}/lib/CudaArchAuto/cmake/CudaArchAuto.cmake")\n'
APP = "add_executable(app main.cu)\n"
TESTS = "enable_testing()\ncuda_arch_auto_add_tests()\n"
ONE_KERNEL = "__global__ void k(int* p) { *p = 1; }\nint main() { k<<<1, 1>>>(0); }\n"
MANY_KERNELS = """#include <cub/block/block_radix_sort.cuh>
template <class Key, int Items>
__global__ void sort(Key* keys) {
  Key items[Items];
  for (int i = 0; i < Items; ++i) items[i] = keys[threadIdx.x * Items + i];
  cub::BlockRadixSort<Key, 128, Items>().Sort(items);
  for (int i = 0; i < Items; ++i) keys[threadIdx.x * Items + i] = items[i];
}
template <class Key, int... Items>
void launch() { (sort<Key, Items><<<1, 128>>>(nullptr), ...); }
int main() { launch<int, 4, 8, 12, 16>(); launch<float, 4, 8, 12, 16>(); launch<double, 4, 8, 12, 16>(); }
"""


def create_project(name: str, body: str, source: str = ONE_KERNEL) -> Path:
    directory = WORK / name
    directory.mkdir(parents=True)
    (directory / "main.cu").write_text(source)
    (directory / "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.20)\nproject(p CXX CUDA)\n{body}")
    return directory


def make_configure_job(directory: Path, *options: str, fresh: bool = False) -> Job:
    job = Job(["cmake", "-GNinja", "-S", directory, "-B", directory / "build", *options])
    if fresh:
        job.before = lambda: shutil.rmtree(directory / "build", ignore_errors=True)
    return job


def make_clean_build_job(directory: Path, *options: str) -> Job:
    time_job(make_configure_job(directory, *options))
    return Job(
        ["ninja", "-C", directory / "build"],
        before=lambda: time_job(Job(["ninja", "-C", directory / "build", "clean"])),
    )


def print_comparison(work: str, seconds: float, baseline: str, baseline_seconds: float) -> None:
    print_row(
        work, format_duration(seconds), baseline, format_duration(baseline_seconds), f"{seconds / baseline_seconds:.3f}"
    )


def benchmark_configure() -> None:
    print_heading("Work", "Time", "Baseline", "Baseline time", "Ratio")
    bodies = ["", "find_package(CUDA)\ncuda_select_nvcc_arch_flags(flags Auto)\n", FROM_SOURCE, INSTALLED]
    directories = [create_project(f"configure{i}", body + APP) for i, body in enumerate(bodies)]
    _, baseline, source, _ = measure_overheads(
        [make_configure_job(directory, fresh=True) for directory in directories], 11
    )
    print_comparison("added to a first configure, from source", source, "FindCUDA's `Auto`", baseline)

    # The variance of compiler detection exceeds this overhead, so only the module's state is reset between runs.
    reconfigure = make_configure_job(directories[3], "-U_CUDA_ARCH_AUTO*")
    reconfigure.before = lambda: shutil.rmtree(directories[3] / "build/CMakeFiles/CudaArchAuto")
    _, installed, later = measure_overheads(
        [make_configure_job(directories[0]), reconfigure, make_configure_job(directories[2])], 41
    )
    print_comparison("the same, installed package", installed, "the same", baseline)
    print_comparison("added to a later configure", later, "the same", baseline)

    # With no GPU, CMake 4.4 builds `native` for the default architecture of the compiler.
    kinds = [
        (APP, "CMAKE_CUDA_ARCHITECTURES=native"),
        (FROM_SOURCE + APP, "AUTO_ARCH=ON"),
        (INSTALLED + APP, "AUTO_ARCH=ON"),
    ]
    jobs = [
        make_configure_job(create_project(f"native{i}", body), f"-D{option}", fresh=True)
        for i, (body, option) in enumerate(kinds)
    ]
    native, source, installed = measure_medians(jobs, 5)
    print_comparison("a whole first configure, from source", source, "`native`", native)
    print_comparison("the same, installed package", installed, "the same", native)

    heavy = create_project("portable", INSTALLED + APP, MANY_KERNELS), create_project("all", APP, MANY_KERNELS)
    jobs = [
        make_clean_build_job(heavy[0], "-DAUTO_ARCH_GPUS=portable"),
        make_clean_build_job(heavy[1], "-DCMAKE_CUDA_ARCHITECTURES=all"),
    ]
    seconds, baseline_seconds = measure_medians(jobs, 3)
    print_comparison("compiling a kernel-heavy file, `portable`", seconds, "`all`", baseline_seconds)

    pair = create_project("untested", FROM_SOURCE + APP), create_project("tested", FROM_SOURCE + APP + TESTS)
    bare, tested = measure_medians([make_clean_build_job(directory, "-DAUTO_ARCH_GPUS=8.6") for directory in pair], 5)
    print_comparison("building what the tests need", tested - bare, "the one-kernel build", bare)


def benchmark_build() -> None:
    print_heading("Work", "Time", "Baseline", "Baseline time", "Ratio")
    programs = "add_library(k OBJECT main.cu)\nforeach(i RANGE 1 100)\nadd_executable(t${i})\n"
    programs += "target_link_libraries(t${i} k)\nendforeach()\n"
    jobs = []
    for check in ["ON", "OFF"]:
        directory = create_project(f"relink{check}", FROM_SOURCE + programs)
        time_job(make_configure_job(directory, "-DAUTO_ARCH_GPUS=8.6", f"-DAUTO_ARCH_CHECK={check}"))
        time_job(Job(["ninja", "-C", directory / "build"]))
        jobs.append(Job(["ninja", "-C", directory / "build"], before=next(directory.rglob("main.cu.o")).touch))
    checked, unchecked = measure_medians(jobs, 7)
    print_comparison("relinking 100 programs", checked, "`AUTO_ARCH_CHECK=OFF`", unchecked)
    checked, unchecked = measure_medians([Job(job.command) for job in jobs], 21)
    print_comparison("a build with nothing to do", checked, "the same", unchecked)

    def make_configure_and_build_job(directory: Path, option: str) -> Job:
        job = make_configure_job(directory, option, fresh=True)
        script = '"$@" && ninja -C "$0"'
        job.command = ["sh", "-c", script, directory / "build", *job.command]
        return job

    source_job = make_configure_and_build_job(create_project("whole", FROM_SOURCE + APP), "-DAUTO_ARCH_IF_NO_GPU=7.5")
    installed_job = make_configure_and_build_job(
        create_project("whole-installed", INSTALLED + APP), "-DAUTO_ARCH_IF_NO_GPU=7.5"
    )
    native_job = make_configure_and_build_job(create_project("whole-native", APP), "-DCMAKE_CUDA_ARCHITECTURES=native")
    source, installed, baseline = measure_medians([source_job, installed_job, native_job], 7)
    print_comparison("configuring and building one kernel, from source", source, "`native`", baseline)
    print_comparison("the same, installed package", installed, "the same", baseline)


def benchmark_target_count() -> None:
    print_heading("First configure", "200 targets", "2,000 targets", "Share of the plain 2,000")
    library = "add_library(t${i} STATIC main.cu)\n"
    pinned_target = "if(i EQUAL 7)\nset_property(TARGET t7 PROPERTY CUDA_ARCHITECTURES 75)\nendif()\n"
    kinds = {
        "without the module": ("", library, ""),
        "added by the module": (INSTALLED, library, ""),
        "the same, where a target overrides the plan": (INSTALLED, library + pinned_target, ""),
        "added with `cuda_arch_auto_target` on each": (
            INSTALLED,
            library + "cuda_arch_auto_target(t${i} MINIMUM 8.0)\n",
            "",
        ),
        "added with `cuda_arch_auto_add_tests` for all": (INSTALLED, library, TESTS),
    }
    times = []
    for count in [200, 2000]:
        bodies = [
            f"{preamble}foreach(i RANGE 1 {count})\n{each}endforeach()\n{epilogue}"
            for preamble, each, epilogue in kinds.values()
        ]
        jobs = [
            make_configure_job(create_project(f"many{count}-{i}", body), "-DAUTO_ARCH_GPUS=A100")
            for i, body in enumerate(bodies)
        ]
        plain = measure_medians([make_configure_job(WORK / f"many{count}-0", fresh=True)], 5)[0]
        for job in jobs:
            time_job(job)
        times.append([plain, *measure_overheads(jobs, 7)[1:]])
    for kind, small, large in zip(kinds, *times, strict=True):
        print_row(kind, format_duration(small), format_duration(large), f"{large / times[1][0]:.2f}")
