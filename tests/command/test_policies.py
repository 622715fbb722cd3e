"""The compatibility policies, through each command that applies them."""

import random
import shutil

import pytest

from support.inputs import (
    build_library,
    compile_kernel,
    create_static_library,
    link_with_host_compiler,
    make_distribution_files,
    make_zip,
    write_files,
)
from support.project import INSTALLED
from support.tools import (
    A100,
    CUDA_ARCH,
    H100,
    RTX_3080,
    T4,
    assert_output_contains,
    get_verdicts,
    make_gpu_env,
    run_command,
    run_cuda_arch,
    run_in_mount_namespace,
    run_wrapped,
)

HOPPER = "-gencode=arch=compute_90a,code=sm_90a"


@pytest.fixture
def directory(project):
    return project.source


def write_wheel(path, name, version, libraries):
    """`libraries` maps each member's path to a compiled file."""
    files = {member: file.read_bytes() for member, file in libraries.items()}
    path.write_bytes(make_zip(make_distribution_files(name, version, files)))
    return path


def test_unrelated_object_does_not_hide_stale_object(tmp_path):
    library = build_library(tmp_path / "lib.so", "80-real;90-real;100-real", "75-real", "90a-real")
    assert get_verdicts(library, "--gpus", "H100", status=1) == {"lib.so": "fails"}


def test_check_build_and_link_check_agree_on_random_libraries(project):
    generator = random.Random(1)
    lists = ["75-real", "80-real;90-real;100-real", "90a-real", "90-real", "75;80-real;90-real;120", "86-real"]
    names = [f"lib{i}.so" for i in range(10)]
    cmakelists = ["project(p CXX)\n", INSTALLED]
    for name in names:
        # One kernel name for each list keeps the number of compiled objects small.
        indices = generator.sample(range(len(lists)), generator.randint(1, 3))
        link_with_host_compiler(project.source / name, *(compile_kernel(lists[i], f"k{i}") for i in indices))
        cmakelists += [
            f"add_executable(uses_{name} plain.cpp)\n",
            f"target_link_libraries(uses_{name} -Wl,--no-as-needed ${{CMAKE_SOURCE_DIR}}/{name})\n",
        ]
    project.write_cmakelists(*cmakelists)
    outcomes = set()
    for gpu in [T4, A100, H100]:
        env = make_gpu_env(gpu)
        verdicts = get_verdicts(*(project.source / name for name in names), env=env)
        project.configure(env=env)
        for name in names:
            fails = verdicts[name] == "fails"
            outcomes.add(verdicts[name])
            copy = ["cp", project.source / name, "copy.so"]
            work_directory = write_files(project.source.parent / "work", {"empty": b""})
            run_wrapped(work_directory, *copy, gpus="detect", env=env, status=int(fails))
            user_status = project.build("--target", f"uses_{name}", status=None).returncode
            assert (user_status != 0) == fails, (name, gpu)
    assert {"runs", "partial", "fails"} <= outcomes


@pytest.mark.parametrize("command", ["check", "doctor"])
def test_needed_library_is_checked_with_its_executable(directory, command):
    link_with_host_compiler(directory / "libold.so", compile_kernel("90-real", "lib"))
    link_with_host_compiler(
        directory / "app", compile_kernel("86-real"), f"-L{directory}", "-lold", "-Wl,-rpath,$ORIGIN"
    )
    assert_output_contains(run_cuda_arch(command, directory / "app", env=make_gpu_env(RTX_3080), status=1), "libold.so")


def test_x86_library_fails_on_grace_superchip(tmp_path):
    library = build_library(tmp_path / "lib.so", "90-real")
    assert_output_contains(run_cuda_arch("check", library, "--gpus", "GH200", status=1), "aarch64")
    run_cuda_arch("check", library, "--gpus", "H100")
    run_wrapped(tmp_path, "cp", library, "copy.so", gpus="H100,GH200")


@pytest.mark.parametrize(
    ("kernels", "status"), [({"second": "90a-real"}, 1), ({"second": "86-real", "added": "90a-real"}, 0)]
)
def test_supports_against_fails_only_if_existing_kernel_is_lost(tmp_path, kernels, status):
    def build_release(version, architectures_by_kernel):
        objects = [compile_kernel(each, name) for name, each in {"first": "86", **architectures_by_kernel}.items()]
        library = link_with_host_compiler(tmp_path / version / "ext.so", *objects)
        return write_wheel(
            tmp_path / f"ext-{version}-py3-none-linux_x86_64.whl", "ext", version, {"ext/ext.so": library}
        )

    old = build_release("1", {"second": "86-real"})
    run_cuda_arch("supports", build_release("2", kernels), "--against", old, status=status)


def test_supports_against_compares_each_variant_with_its_predecessor(tmp_path):
    for release, variant, architectures in [
        ("1", "cu126", "80-real;90-real"),
        ("1", "cu128", "80-real;90-real"),
        ("2", "cu126", "80-real"),
        ("2", "cu128", "80-real;90-real"),
    ]:
        version = f"{release}+{variant}"
        library = build_library(tmp_path / "libraries" / version / "ext.so", architectures)
        (tmp_path / release).mkdir(exist_ok=True)
        write_wheel(
            tmp_path / release / f"ext-{version}-py3-none-linux_x86_64.whl", "ext", version, {"ext.so": library}
        )
    result = run_cuda_arch("supports", tmp_path / "2", "--against", tmp_path / "1", status=1)
    assert_output_contains(result, "2+cu126 no longer supports 9.0")
    assert "cu128 no longer" not in result.text


def test_build_repeats_its_result_for_architecture_specific_ptx(directory):
    (directory / "Makefile").write_text("k.ptx: lib.cu\n\tnvcc -arch=compute_90a -ptx $< -o $@\n")
    results = [run_wrapped(directory, "make", status=None) for _ in range(2)]
    assert len({(result.returncode, result.stderr.splitlines()[-1]) for result in results}) == 1


def test_build_ignores_files_and_archive_members_that_it_does_not_use(directory):
    build_library(directory / "third_party/demo", "75-real")
    create_static_library(
        directory / "libvendor.a", compile_kernel("86-real", "lib"), compile_kernel("75-real", "unused")
    )
    (directory / "Makefile").write_text("app: uses_lib.cu libvendor.a\n\tnvcc $^ -o $@\n")
    for _ in range(2):
        assert_output_contains(run_wrapped(directory, "make"), "1 file with GPU code: 1 runs")


def test_build_reports_stale_static_library_that_nothing_links(directory):
    create_static_library(directory / "libown.a", compile_kernel("90-real", "lib"))
    (directory / "Makefile").write_text("all: libown.a app\napp: main.cu\n\tnvcc $< -o $@\n")
    assert_output_contains(run_wrapped(directory, "make", status=1), "libown.a fails", "libown.a is stale")


def test_build_reports_stale_wheel_member_with_name_of_new_library(directory):
    libraries = {"p/old/_C.so": build_library(directory / "../old.so", "75-real")}
    wheel = write_wheel(directory / "../p-1-py3-none-any.whl", "p", "1", libraries)
    script = f'nvcc -shared -Xcompiler=-fPIC lib.cu -o _C.so && cp "{wheel}" .'
    assert_output_contains(run_wrapped(directory, "sh", "-c", script, status=1), "p/old/_C.so fails")


def test_build_ignore_option_excludes_matching_outputs(directory):
    script = f"mkdir -p samples && nvcc -c lib.cu && nvcc {HOPPER} main.cu -o samples/hopper"
    assert_output_contains(run_wrapped(directory, "sh", "-c", script, status=1), "add: --ignore samples/hopper")
    for pattern in ["samples/hopper", "./samples/", "hop*", directory / "samples"]:
        result = run_wrapped(directory, "touch", "lib.o", "samples/hopper", options=["--ignore", pattern])
        assert_output_contains(result, "matches 1 file", "1 file with GPU code: 1 runs")
    result = run_wrapped(directory, "touch", "samples/hopper", options=["--ignore", "sample"], status=1)
    assert_output_contains(result, "matches 0 files")


def test_build_names_architecture_specific_kernels_of_executable(directory):
    result = run_wrapped(directory, "sh", "-c", f"nvcc {HOPPER} -c lib.cu && nvcc uses_lib.cu lib.o -o app")
    assert_output_contains(result, "app is partial on", "lib_kernel")


def test_build_exempts_architecture_specific_library_only_in_python_package(directory):
    script = f"nvcc -c main.cu && nvcc {HOPPER} -shared -Xcompiler=-fPIC lib.cu -o ext.so"
    assert_output_contains(run_wrapped(directory, "sh", "-c", script, status=1), "ext.so fails")
    build_library(directory / "../main.so", "86-real")
    result = run_wrapped(directory, "sh", "-c", "cp ext.so hopper.abi3.so && cp ../main.so main.abi3.so")
    assert_output_contains(result, "hopper.abi3.so is unavailable")


def test_build_reports_stale_file_in_new_wheel(directory):
    libraries = {"p/old.so": build_library(directory / "../old.so", "75-real")}
    wheel = write_wheel(directory / "../p-1-py3-none-any.whl", "p", "1", libraries)
    result = run_wrapped(directory, "sh", "-c", f'nvcc -c lib.cu && cp "{wheel}" .', status=1)
    assert_output_contains(result, "p/old.so fails", "packed it into the wheel")
    assert "cleared environment" not in result.text


def test_build_checks_unwrapped_output_in_hidden_directory(directory):
    script = 'mkdir .build && nvcc -c main.cu && env -i PATH="$PATH" nvcc -arch=sm_90 -c lib.cu -o .build/lib.o'
    assert_output_contains(run_wrapped(directory, "sh", "-c", script, status=1), ".build/lib.o", "cleared environment")


def test_build_exits_2_if_temporary_directory_is_full(tmp_path):
    script = 'mount -t tmpfs -o size=4k none "$1"; head -c 4096 /dev/zero >"$1/fill"; TMPDIR=$1 "$2" build --gpus 8.6 -- true'
    assert_output_contains(run_in_mount_namespace(script, tmp_path, CUDA_ARCH, status=2), "No space left on device")


def test_check_exits_2_if_memory_is_exhausted(tmp_path):
    library = build_library(tmp_path / "lib.so", "86-real")
    wheel = tmp_path / "p-1-py3-none-any.whl"
    wheel.write_bytes(
        make_zip({f"p/{i}/{'x' * 200}.py": b"" for i in range(30_000)} | {"p/lib.so": library.read_bytes()})
    )
    outputs = set()
    for limit_kib in range(2_000, 12_000, 1_000):
        command = [shutil.which("prlimit"), f"--data={limit_kib * 1024}", CUDA_ARCH, "check", wheel, "--gpus", "8.6"]
        result = run_command(*command, status=None)
        assert result.returncode in (0, 2), result.text
        assert "bad_alloc" not in result.text
        assert "corrupt" not in result.text
        outputs.add(result.stderr)
    assert any("memory" in output for output in outputs)
