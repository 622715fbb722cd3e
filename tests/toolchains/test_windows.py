"""Windows, under Wine."""

import shutil

import pytest

from support.inputs import write_fatbin_assembly
from support.project import TESTS, make_kernel_source, pin_architectures
from support.tools import H100, RTX_3080, SOURCE, assert_output_contains, get_verdicts, make_gpu_env
from support.visual_studio import VisualStudio, run_mingw, to_windows_path


@pytest.fixture
def studio(tmp_path):
    instance = VisualStudio(tmp_path / "windows")
    yield instance
    instance.is_running = False


def test_visual_studio_builds_and_checks_cuda_only_project(project, studio):
    """The steps are one test because they share the module's executables, which are slow to compile."""
    preamble = f'project(p CUDA)\ninclude("{to_windows_path(SOURCE)}/cmake/CudaArchAuto.cmake")\n'
    project.write_file("large.cu", "".join(make_kernel_source(f"k{number}") for number in range(60)))
    body = "add_executable(app large.cu main.cu)\nadd_executable(old EXCLUDE_FROM_ALL main.cu)\n" + pin_architectures(
        "old", "90"
    )
    project.write_cmakelists(preamble, body, TESTS)

    # cl prints errors to stdout, from each of the parallel compiler processes.
    shutil.move(studio.kit / "Include", studio.kit / "hidden")
    assert_output_contains(
        studio.configure(project, status="nonzero"), "cannot compile cuda-arch-probe", "fatal error C1083"
    )
    shutil.move(studio.kit / "hidden", studio.kit / "Include")
    assert_output_contains(
        studio.configure(project, "-DAUTO_ARCH_IF_NO_GPU=T4"),
        "no NVIDIA driver is installed",
        "CudaArchAuto: 75 (CUDA 13.0",
    )

    work = project.binary / "CMakeFiles/CudaArchAuto"
    run_mingw("-shared", f"-I{SOURCE}", SOURCE / "tests/mocks/driver.cpp", "-o", work / "nvcuda.dll")
    for fault, expected_text in [("crash", "the driver crashed"), ("hang", "the driver hung")]:
        studio.gpu_env = make_gpu_env(H100, fault=fault)
        assert_output_contains(studio.configure(project, "-DAUTO_ARCH_TIMEOUT=2"), expected_text)
    studio.gpu_env = make_gpu_env(RTX_3080)
    assert_output_contains(studio.configure(project, "-UAUTO_ARCH_TIMEOUT"), "CudaArchAuto: 86 (")

    build = ["--build", to_windows_path(project.binary), "--config", "Debug", "--target"]
    assert "CudaArchAuto:" not in studio.run_cmake(*build, "app").text
    assert (project.binary / "Debug/large.fatbin").stat().st_size > 19_000
    assert get_verdicts(project.binary / "Debug/app.exe", "--gpus", "8.6") == {"app.exe": "runs"}
    assert_output_contains(
        studio.run_cmake("-C", "Debug", "-R", "app", executable="ctest", cwd=project.binary),
        "100% tests passed",
        "load.app",
    )
    assert_output_contains(
        studio.run_cmake(*build, "old", status="nonzero"), "error: Debug/old.exe", "has no image for GeForce RTX 3080"
    )

    # The Windows loader searches the executable's directory first.
    directory = project.binary / "Debug"
    (directory / "dll.cpp").write_text("__declspec(dllexport) void lib() {}\n")
    run_mingw(
        "-shared",
        "dll.cpp",
        write_fatbin_assembly(directory, '.nv_fatbin,"dr"', "90-real"),
        "-o",
        "old.dll",
        cwd=directory,
    )
    run_mingw(project.source / "host.cpp", "old.dll", "-o", "app.exe", cwd=directory)
    result = studio.run_wine(
        work / "cuda-arch-verify.exe", "check", ".", "files-Debug", "app", cwd=project.binary, status=1
    )
    assert_output_contains(result, "old.dll cannot run on GeForce RTX 3080")
