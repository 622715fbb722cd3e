"""The toolchain combinations that docs/testing.md lists."""

import random

import pytest

from support.inputs import compile_kernel, make_gencode_flags
from support.project import APP, FROM_SOURCE, INJECT, INSTALLED, PROJECT, TESTS
from support.tools import (
    A100,
    H100,
    OLDEST_GCC,
    RTX_3080,
    SOURCE,
    TOOLS,
    assert_output_contains,
    find_cmake,
    find_nvcc,
    get_built_targets,
    get_verdicts,
    make_gpu_env,
    parse_targets,
    require_tool,
    run_command,
    run_cuda_arch,
    select_slow_cases,
)


def assert_builds(project, expected, *options, env=None, **kwargs):
    project.configure(*options, env=env or make_gpu_env(RTX_3080), **kwargs)
    project.build()
    assert get_built_targets(project.binary / "app") == parse_targets(expected)
    assert project.run_ctest("-R", "images").outcomes["images.app"] == "Passed"


@pytest.mark.parametrize("version", ["3.20", "4.5", *select_slow_cases("3.28", "default")])
@pytest.mark.parametrize("preamble", [INSTALLED + PROJECT, PROJECT + INSTALLED], ids=["before", "after"])
def test_module_works_with_each_cmake_version(project, version, preamble):
    project.cmake = find_cmake(version)
    project.write_cmakelists(
        preamble, APP, TESTS, "add_library(lib lib.cu)\ncuda_arch_auto_target(lib FEATURES specific)\n"
    )
    assert_builds(project, "100-real;100-virtual", "-DAUTO_ARCH_GPUS=10.0f")
    project.configure("-DAUTO_ARCH_GPUS=detect", env=make_gpu_env(H100))
    assert project.read_plan() == "90-real;90-virtual"
    project.configure("-DCMAKE_CUDA_ARCHITECTURES=75", env=make_gpu_env(H100))
    assert project.read_plan() == "75-real;75-virtual"


@pytest.mark.parametrize("version", ["3.20", "default"])
def test_injection_works_with_oldest_and_default_cmake(project, version):
    project.cmake = find_cmake(version)
    project.write_file("sub/CMakeLists.txt", "set(CMAKE_CUDA_FLAGS -arch=sm_70)\nadd_executable(app ../main.cu)\n")
    project.write_cmakelists(
        "project(p CXX)\nset(CMAKE_CUDA_ARCHITECTURES 35)\nenable_language(CUDA)\nadd_subdirectory(sub)\n"
    )
    project.configure(INJECT, env=make_gpu_env(RTX_3080))
    project.build()
    assert get_built_targets(project.binary / "sub/app") == parse_targets("86-real;86-virtual")


def test_optix_and_cubin_targets_get_lowest_architecture(project):
    project.cmake = find_cmake("3.28")
    single = "add_library({0} OBJECT lib.cu)\nset_property(TARGET {0} PROPERTY CUDA_{0}_COMPILATION ON)\n"
    project.write_default_cmakelists(single.format("OPTIX"), single.format("CUBIN")).configure(
        env=make_gpu_env(A100, RTX_3080)
    )
    assert_output_contains(project.build("--verbose"), "arch=compute_80,code=[compute_80]")
    assert get_verdicts(next(project.binary.rglob("lib*.cubin")), "--gpus", "A100") == {"lib.cubin": "runs"}


@pytest.mark.parametrize("version", ["12.4", "12.9", "13.0", "13.2"])
def test_sampled_plans_compile_with_each_toolkit(version, tmp_path):
    rng = random.Random(version)
    for features in ["baseline", "family", "specific"]:
        gpus = ",".join(rng.sample(["7.5", "8.0", "8.7", "8.9", "9.0", "10.0", "10.3", "11.0", "12.0", "12.1"], 3))
        options = ["plan", "--gpus", gpus, "--features", features]
        plan = run_cuda_arch(*options, "--nvcc", find_nvcc(version)).stdout.strip()
        assert plan == run_cuda_arch(*options, "--toolkit", version).stdout.strip()
        assert run_cuda_arch(*options, "--toolkit", version, "--format", "nvcc").stdout.split() == make_gencode_flags(
            plan
        )
        assert get_built_targets(compile_kernel(plan, toolkit=version)) == parse_targets(plan.replace("f-", "-"))


def test_module_works_with_clang_host_compiler_behind_ccache(project, tmp_path):
    # nvcc 13.0 accepts clang up to version 20.
    clang = require_tool("clang++-19")
    options = [f"-DCMAKE_CUDA_HOST_COMPILER={clang}", f"-DCMAKE_CUDA_COMPILER_LAUNCHER={require_tool('ccache')}"]
    project.write_cmakelists(PROJECT, FROM_SOURCE, APP, TESTS)
    assert_builds(project, "86-real;86-virtual", *options, env={**make_gpu_env(RTX_3080), "CXX": f"ccache {clang}"})


@pytest.mark.parametrize("preamble", [INSTALLED + PROJECT, PROJECT + INSTALLED], ids=["before", "after"])
def test_module_works_with_clang_as_cuda_compiler(project, preamble):
    root = require_tool(TOOLS / "cuda-12.4/for-clang")
    project.toolkit = None
    project.cmake = find_cmake("3.28")
    options = [
        f"-DCMAKE_CUDA_COMPILER={require_tool('clang++-22')}",
        f"-DCUDAToolkit_ROOT={root}",
        f"-DCMAKE_CUDA_FLAGS=--cuda-path={root}",
    ]
    project.write_cmakelists(preamble, APP, TESTS)
    assert_builds(project, "80-real;86-real;86-virtual", *options, env=make_gpu_env(A100, RTX_3080))
    project.configure("-DAUTO_ARCH_GPUS=RTX 5090", expect_warning=True)
    assert project.read_plan() == "90-real;90-virtual"


def test_module_cross_compiles_for_aarch64(project):
    compiler = require_tool("aarch64-linux-gnu-g++")
    toolchain = project.write_file(
        "toolchain.cmake",
        f"""
        set(CMAKE_SYSTEM_NAME Linux)
        set(CMAKE_SYSTEM_PROCESSOR aarch64)
        set(CMAKE_CXX_COMPILER {compiler})
        set(CMAKE_CUDA_HOST_COMPILER {compiler})
        set(CMAKE_CUDA_FLAGS_INIT "-I{find_nvcc().resolve().parents[1]}/include -L{require_tool(TOOLS / "aarch64/nvidia/cu13/lib")}")
        """,
    )
    project.write_cmakelists(PROJECT, FROM_SOURCE, APP, TESTS)
    assert_output_contains(
        project.configure(f"-DCMAKE_TOOLCHAIN_FILE={toolchain}", env=make_gpu_env(RTX_3080)), "cross-compiling"
    )
    assert {"87-real", "110-real"} < parse_targets(project.read_plan())
    project.configure("-DAUTO_ARCH_IF_NO_GPU=Jetson AGX Orin")
    project.build()
    assert "AArch64" in run_command("readelf", "-h", project.binary / "app").stdout
    outcomes = project.run_ctest(env=make_gpu_env(RTX_3080)).outcomes
    assert (outcomes["images.app"], outcomes["launch"]) == ("Passed", "Skipped")
    assert get_verdicts(project.binary / "app", "--gpus", "Jetson AGX Orin") == {"app": "runs"}


@pytest.mark.parametrize("version", ["3.25", "default"])
def test_device_lto_and_ptx_only_plans_pass_generated_tests(project, version):
    project.toolkit = "12.9"
    project.cmake = find_cmake(version)
    project.write_file("host.cpp", "void lib();\nint main() { lib(); }\n")
    body = "set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\nadd_library(lib lib.cu)\nadd_executable(app host.cpp)\n"
    project.write_default_cmakelists(body, "target_link_libraries(app lib)\n", TESTS)
    for lto, gpus in [("ON", "A100,H100"), ("ON", "90-virtual"), ("OFF", "90-virtual")]:
        project.configure(f"-DCMAKE_INTERPROCEDURAL_OPTIMIZATION={lto}", f"-DAUTO_ARCH_GPUS={gpus}")
        project.build()
        assert project.run_ctest("-R", r"\.app", env=make_gpu_env(H100)).outcomes == {
            "images.app": "Passed",
            "load.app": "Passed",
        }


def test_module_builds_as_subdirectory_with_oldest_toolchain(project):
    """The restricted library makes the build compile all three of the module's programs."""
    project.cmake = find_cmake("3.20")
    restricted = "add_library(lib lib.cu)\ncuda_arch_auto_target(lib MINIMUM 8.0)\n"
    project.write_cmakelists(
        PROJECT, f'add_subdirectory("{SOURCE}" module)\ninclude(CudaArchAuto)\n', APP, restricted, TESTS
    )
    assert_builds(project, "86-real;86-virtual", env={**make_gpu_env(RTX_3080), "CXX": require_tool(OLDEST_GCC)})
    assert OLDEST_GCC in (project.binary / "CMakeFiles/CudaArchAuto/audit.stamp").read_text()


@pytest.mark.parametrize(
    ("version", "compiler", "expected"), [("3.28", "c++", "CMake 4.4"), ("default", OLDEST_GCC, "GCC 16")]
)
def test_command_build_rejects_older_toolchain(version, compiler, expected, tmp_path):
    configure = [find_cmake(version), "-S", SOURCE, "-B", tmp_path]
    assert_output_contains(
        run_command(*configure, env={"CXX": require_tool(compiler)}, status=1), f"requires {expected} or newer"
    )
    run_command(*configure, "-DCUDA_ARCH_AUTO_CLI=OFF")


@pytest.mark.parametrize(("option", "target"), [("DEMO", "saxpy"), ("GPU_TESTS", "plain")])
def test_preset_projects_build_with_cmake_3_20(option, target, tmp_path):
    cmake = find_cmake("3.20")
    env = {"CXX": require_tool(OLDEST_GCC), "CUDACXX": find_nvcc(), "AUTO_ARCH_IF_NO_GPU": "T4"}
    run_command(cmake, "-GNinja", "-S", SOURCE, "-B", tmp_path, f"-DCUDA_ARCH_AUTO_{option}=ON", env=env)
    run_command(cmake, "--build", tmp_path, "--target", target)
    assert get_built_targets(next(path for path in tmp_path.rglob(target) if path.is_file())) == parse_targets(
        "75-real;75-virtual"
    )


def test_gpu_preset_builds_and_skips_without_gpu(tmp_path):
    """3.25 is the first CMake that reads the presets."""
    cmake = find_cmake("3.25")
    env = {"CXX": require_tool(OLDEST_GCC), "CUDACXX": find_nvcc(), "AUTO_ARCH_IF_NO_GPU": "T4"}
    run_command(cmake, "--preset", "gpu", "-B", tmp_path, cwd=SOURCE, env=env)
    run_command(cmake, "--build", tmp_path)
    result = run_command(cmake.with_name("ctest"), cwd=tmp_path)
    assert_output_contains(
        result,
        "gpu.verdicts (Skipped)",
        "gpu.wrong_gpu (Skipped)",
        "gpu.examples (Skipped)",
        "cuda_arch.launch (Skipped)",
    )
