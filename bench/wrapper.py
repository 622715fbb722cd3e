"""Benchmarks of `cuda-arch build` and of fatbin compression."""

from measure import Arguments, Job, format_duration, measure_medians, measure_overheads, print_heading, print_row
from paths import CUDA_ARCH, WORK

SIX_TARGET_FLAGS = [f"-gencode=arch=compute_{cc},code=sm_{cc}" for cc in [75, 80, 86, 89, 90, 120]]
PLAN = ["-gencode=arch=compute_86,code=sm_86", "-gencode=arch=compute_86,code=compute_86"]
SORTS = """#include <cub/block/block_radix_sort.cuh>
template <class T, int N> __global__ void sort(T* values) {
  T items[N];
  for (int i = 0; i < N; ++i) items[i] = values[threadIdx.x * N + i];
  cub::BlockRadixSort<T, 128, N>().Sort(items);
  for (int i = 0; i < N; ++i) values[threadIdx.x * N + i] = items[i];
}
""" + "".join(
    f"template __global__ void sort<{t}, {n}>({t}*);\n" for t in ["int", "float", "double"] for n in [4, 8, 16]
)


def make_wrapped_job(command: Arguments) -> Job:
    return Job(["env", "-C", WORK / "wrapped", CUDA_ARCH, "build", "--gpus", "8.6", "--", *command], statuses=(0, 1))


def measure_overhead_per_call(command: Arguments, call_count: int) -> float:
    """Returns the overhead per call in seconds, excluding the wrapper's startup time."""

    def make_loop(count: int) -> Arguments:
        return ["sh", "-c", f'for i in $(seq {count}); do "$@"; done', "sh", *command]

    plain_once, plain_seconds, wrapped_once, wrapped_seconds = measure_medians(
        [
            Job(make_loop(1)),
            Job(make_loop(call_count + 1)),
            make_wrapped_job(make_loop(1)),
            make_wrapped_job(make_loop(call_count + 1)),
        ],
        9,
    )
    return ((wrapped_seconds - wrapped_once) - (plain_seconds - plain_once)) / call_count


def benchmark_wrapper() -> None:
    (WORK / "wrapped").mkdir()
    source = WORK / "wrapped/sorts.cu"
    source.write_text(SORTS)
    output = source.with_suffix(".o")
    compile_arguments: Arguments = ["-c", source, "-o", output]
    print_heading("`build`", "Measured")
    print_row(
        "added to an nvcc call",
        format_duration(measure_overhead_per_call(["nvcc", "--dryrun", *PLAN, *compile_arguments], 50)),
    )
    print_row("added to another process", format_duration(measure_overhead_per_call(["/bin/true"], 300)))
    unwrapped_seconds, wrapped_seconds = measure_medians(
        [
            Job(["nvcc", *SIX_TARGET_FLAGS, *compile_arguments]),
            make_wrapped_job(["nvcc", *SIX_TARGET_FLAGS, *compile_arguments]),
        ],
        3,
    )
    check_seconds = measure_overheads(
        [Job([CUDA_ARCH, "--version"]), Job([CUDA_ARCH, "check", output, "--gpus", "8.6"])], 21
    )[1]
    print_row("checking an object, as a share of its compile", f"{check_seconds / wrapped_seconds:.2%}")
    print_row(
        "nine sort kernels for one GPU, against a list of six",
        f"{unwrapped_seconds / wrapped_seconds:.1f} times faster",
    )


def benchmark_compression() -> None:
    print_heading("`AUTO_ARCH_COMPRESS`", "GPU code", "Times smaller")
    source = WORK / "sorts.cu"
    source.write_text(SORTS)
    sizes: list[int] = []
    for mode in ["OFF", "ON", "SIZE"]:
        script = (
            f'nvcc $(AUTO_ARCH_COMPRESS={mode} "$0" plan --gpus portable --format nvcc) -fatbin "$1" -o "$1.fatbin"'
        )
        measure_medians([Job(["sh", "-c", script, CUDA_ARCH, source])], 1)
        sizes.append((WORK / "sorts.cu.fatbin").stat().st_size)
        print_row(f"`{mode}`", f"{sizes[-1] / 1e6:.2f} MB", f"{sizes[0] / sizes[-1]:.1f}")
