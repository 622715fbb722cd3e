"""The tests that cuda_arch_auto_add_tests() adds, run on the mock driver and runtime."""

import re
import shutil

import pytest

from support.inputs import compile_kernel, create_static_library
from support.project import APP, FROM_SOURCE, HOST, INSTALLED, PROJECT, TESTS, make_params
from support.tools import (
    A100,
    GTX_1080_TI,
    H100,
    MOCKS,
    RTX_3080,
    RTX_5090,
    T4,
    assert_output_contains,
    find_nvcc,
    get_built_targets,
    make_gpu_env,
    parse_targets,
)

SHARED_RUNTIME = "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared"
UNCHECKED = "-DAUTO_ARCH_CHECK=OFF"
SEPARABLE = """
    add_library(lib STATIC lib.cu)
    add_executable(app uses_lib.cu)
    target_link_libraries(app PRIVATE lib)
    set_target_properties(lib app PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
"""


def make_runtime_env(*gpus, **options):
    return {**make_gpu_env(*gpus, **options), "LD_PRELOAD": MOCKS / "libmock_runtime.so"}


def make_outcomes(launch, launch_ptx, image, load):
    return {"launch": launch, "launch_ptx": launch_ptx, "images.app": image, "load.app": load}


def test_ctest_outcomes_follow_detected_gpus(project):
    project.write_cmakelists(PROJECT, FROM_SOURCE, APP, TESTS).configure(
        SHARED_RUNTIME, env=make_gpu_env(A100, RTX_3080)
    )
    project.build()
    result = project.run_ctest(env=make_runtime_env(A100, RTX_3080))
    assert result.outcomes == make_outcomes("Passed", "Passed", "Passed", "Passed")
    assert_output_contains(
        result, "GPU 1, GeForce RTX 3080 (compute capability 8.6): ran code built for architecture 86"
    )
    assert_output_contains(result, "is skipped: it cannot run 86-virtual")

    result = project.run_ctest()
    assert result.outcomes == make_outcomes("Skipped", "Skipped", "Passed", "Skipped")
    assert_output_contains(result, "found no device")
    assert project.run_ctest(env={"AUTO_ARCH_STRICT": "ON"}).outcomes == make_outcomes(
        "Failed", "Failed", "Passed", "Failed"
    )

    result = project.run_ctest(env=make_runtime_env(T4))
    assert result.outcomes == make_outcomes("Failed", "Skipped", "Failed", "Failed")
    assert_output_contains(
        result, "CUDA error 209", "Tesla T4", "images: 80-real;86-real;86-virtual", "Run CMake again"
    )

    assert project.run_ctest(env=make_runtime_env(GTX_1080_TI, A100)).outcomes == make_outcomes(
        "Passed", "Skipped", "Passed", "Passed"
    )
    assert_output_contains(
        project.run_ctest("-R", "launch$", env=make_runtime_env(A100, fault="miscompute")),
        "wrong result: value 7",
        "***Failed",
    )
    assert_output_contains(
        project.run_ctest("-R", "load", env=make_runtime_env(A100, fault="reject-image")),
        "rejected main.cu",
        "error 218",
        "***Failed",
    )
    assert_output_contains(
        project.run_ctest("-R", "images", env=make_runtime_env(A100, driver="12.4")), "error 35", "***Failed"
    )


def test_relocated_build_tree_runs_on_fleet_runners(project, tmp_path):
    project.write_file("gpus.csv", "name,runner\nA100,a100\nH100,h100\n")
    project.write_default_cmakelists(APP, TESTS).configure(SHARED_RUNTIME, "-DAUTO_ARCH_GPUS=@gpus.csv")
    project.build()
    assert project.run_ctest("-LE", "gpu").outcomes == {"images.app": "Passed"}
    project.binary = project.binary.rename(tmp_path / "on the runner")
    shutil.rmtree(project.source)
    strict = {"AUTO_ARCH_STRICT": "ON"}
    assert project.run_ctest(env={**make_runtime_env(H100), **strict}).outcomes == make_outcomes(
        "Passed", "Passed", "Passed", "Passed"
    )
    assert project.run_ctest(env={**make_runtime_env(A100), **strict}).outcomes == make_outcomes(
        "Passed", "Skipped", "Passed", "Passed"
    )

    result = project.run_ctest(env=make_runtime_env(T4))
    assert result.outcomes == make_outcomes("Skipped", "Skipped", "Passed", "Skipped")
    assert_output_contains(result, "this build is for other GPUs")
    for unplanned_gpu in [T4, RTX_5090]:
        result = project.run_ctest(env={**make_runtime_env(unplanned_gpu), **strict})
        assert (result.outcomes["launch"], result.outcomes["images.app"]) == ("Failed", "Failed")
        assert_output_contains(result, unplanned_gpu.split("=")[0], "planned for: A100 (compute capability 8.0), H100")


@pytest.mark.parametrize("generator", ["Ninja Multi-Config", "Unix Makefiles"])
def test_tests_added_in_subdirectory_pass_with_other_generators(project, generator):
    project.generator = generator
    project.write_file("tests/CMakeLists.txt", "cuda_arch_auto_add_tests(TARGETS app)\n")
    project.write_cmakelists(PROJECT, FROM_SOURCE, APP, "enable_testing()\nadd_subdirectory(tests)\n").configure(
        SHARED_RUNTIME, env=make_gpu_env(T4)
    )
    project.build("--config", "Release")
    assert project.run_ctest("-C", "Release", env=make_runtime_env(T4)).outcomes == make_outcomes(
        "Passed", "Passed", "Passed", "Passed"
    )


def test_exemption_applies_only_to_restricted_code(project):
    shutil.copy(compile_kernel("90a-real", "bad"), project.source)
    restricted = (
        "add_library(lib OBJECT lib.cu)\ncuda_arch_auto_target(lib ONLY 90a)\nadd_executable(app uses_lib.cu bad.o)\n"
    )
    project.write_default_cmakelists(restricted, "target_link_libraries(app lib)\n", TESTS).configure(
        "-DAUTO_ARCH_GPUS=A100,H100", UNCHECKED
    )
    project.build()
    result = project.run_ctest("-R", "images")
    assert result.outcomes == {"images.lib": "Passed", "images.app": "Failed"}
    assert ("bad.cu" in result.text, "lib.cu (" in result.text) == (True, False)


def test_launch_ptx_is_skipped_without_ptx_even_when_strict(project):
    project.write_default_cmakelists(APP, TESTS).configure(
        SHARED_RUNTIME, "-DAUTO_ARCH_PTX=OFF", "-DAUTO_ARCH_STRICT=ON", env=make_gpu_env(T4)
    )
    project.build()
    assert project.run_ctest(env=make_runtime_env(T4)).outcomes == make_outcomes(
        "Passed", "Skipped", "Passed", "Passed"
    )


@pytest.mark.parametrize(
    ("stale", "expected_text"),
    [("75-real", "has no image for GeForce RTX 3080"), ("86-real", "lacks the planned PTX"), ("120", "no image")],
)
def test_images_test_fails_for_one_incompatible_object(project, stale, expected_text):
    shutil.copy(compile_kernel(stale, "stale"), project.source)
    project.write_default_cmakelists("add_executable(app main.cu lib.cu stale.o)\n", TESTS).configure(
        UNCHECKED, env=make_gpu_env(RTX_3080)
    )
    project.build("--target", "app", "cuda_arch_verify")
    result = project.run_ctest("-R", "images")
    assert result.outcomes == {"images.app": "Failed"}
    assert_output_contains(result, "stale.cu (kernel stale_kernel)", expected_text)


def test_images_test_fails_when_device_link_drops_architecture(project, tmp_path):
    project.write_default_cmakelists(SEPARABLE, TESTS).configure("-DAUTO_ARCH_GPUS=A100,H100")
    project.build()
    result = project.run_ctest("-R", r"\.app", env={**make_gpu_env(H100), "MOCK_LOG": tmp_path / "log"})
    assert result.outcomes == {"images.app": "Passed", "load.app": "Passed"}
    assert (tmp_path / "log").read_text().count("cuModuleLoadData") == 1

    # The audit cannot evaluate a generator expression, so the error is detectable only after the build.
    hidden = "set_property(TARGET lib PROPERTY CUDA_ARCHITECTURES OFF)\ntarget_compile_options(lib PRIVATE $<$<BOOL:1>:-arch=sm_90>)\n"
    project.write_default_cmakelists(SEPARABLE, hidden, TESTS).configure(UNCHECKED)
    project.build()
    assert_output_contains(project.run_ctest("-R", "images"), "lib.cu", "has no image for A100", "***Failed")

    rules = project.binary / "build.ninja"
    project.write_default_cmakelists(SEPARABLE, TESTS).configure()
    before_link, link, after_link = rules.read_text().partition("cmake_device_link.o: ")
    rules.write_text(
        before_link + link + re.sub(r'"?--generate-code=arch=compute_80,code=\[sm_80]"?', "", after_link, count=1)
    )
    project.build()
    assert_output_contains(project.run_ctest("-R", "images"), "the device link", "lost sm_80", "***Failed")


def test_default_targets_are_final_outputs_with_gpu_code(project):
    project.write_file(
        "nested.cu",
        "__global__ void child() {}\n__global__ void parent() { child<<<1, 1>>>(); }\nint main() { parent<<<1, 1>>>(); }\n",
    )
    project.write_file("late/CMakeLists.txt", "add_library(alone STATIC ../main.cu)\n")
    project.write_default_cmakelists(
        TESTS,
        """
        add_library(lib STATIC lib.cu)
        add_executable(user host.cpp)
        target_link_libraries(user PRIVATE lib)
        add_executable(host plain.cpp)
        add_executable(extra EXCLUDE_FROM_ALL main.cu)
        add_executable(nested nested.cu)
        set_property(TARGET nested PROPERTY CUDA_SEPARABLE_COMPILATION ON)
        add_subdirectory(late)
        """,
    ).configure(f"-DCMAKE_CUDA_COMPILER={find_nvcc()}", env=make_gpu_env(RTX_3080))
    project.build()
    assert project.run_ctest("-R", "images").outcomes == {
        f"images.{name}": "Passed" for name in ["user", "nested", "alone"]
    }


@pytest.mark.parametrize(
    "project_settings",
    make_params(
        {
            "separable flag": 'string(APPEND CMAKE_CUDA_FLAGS " -rdc=true")\n',
            "no runtime": "set(CMAKE_CUDA_RUNTIME_LIBRARY None)\n",
            "forced header": "add_compile_options(-include config.h)\n",
            "libraries for all": "link_libraries(no_such_library)\nadd_link_options(-Wl,--no-such-option)\n",
            "warnings as errors": 'set(CMAKE_CUDA_FLAGS "-Xcompiler -Wall,-Wpedantic,-Werror -Dget_expected_value=")\n',
        }
    ),
)
def test_launch_executable_ignores_project_settings(project, project_settings):
    project.write_default_cmakelists(project_settings, TESTS).configure(env=make_gpu_env(RTX_3080))
    project.build()
    assert get_built_targets(project.binary / "CMakeFiles/CudaArchAuto/cuda_arch_launch") == parse_targets(
        "86-real;86-virtual"
    )


GPU_SUBDIRECTORY = "enable_language(CUDA)\nadd_library(objects OBJECT ../lib.cu)\nadd_library(gpu STATIC ../host.cpp)\ntarget_link_libraries(gpu PRIVATE objects)\n"


@pytest.mark.parametrize(
    "body",
    make_params(
        {
            "called at the top before CUDA is enabled": TESTS + "add_subdirectory(gpu)\n",
            "called at the top afterwards": "add_subdirectory(gpu)\n" + TESTS,
            "called in a separate project": "enable_testing()\nadd_subdirectory(gpu)\nadd_subdirectory(tests)\n",
        }
    ),
)
def test_add_tests_covers_targets_regardless_of_call_position(project, body):
    project.write_file("gpu/CMakeLists.txt", GPU_SUBDIRECTORY)
    project.write_file("tests/CMakeLists.txt", "project(tests CXX)\ncuda_arch_auto_add_tests()\n")
    project.write_cmakelists("project(p CXX)\n", INSTALLED, body).configure(SHARED_RUNTIME, env=make_gpu_env(RTX_3080))
    assert project.run_ctest("-R", "images").outcomes == {"images.gpu": "Failed"}
    project.build()
    expected = dict.fromkeys(["launch", "launch_ptx", "images.gpu", "load.gpu"], "Passed")
    assert project.run_ctest(env=make_runtime_env(RTX_3080)).outcomes == expected


@pytest.mark.parametrize(("architectures", "outcome"), [("86-real", "Passed"), ("90-real", "Failed")])
def test_add_tests_covers_cxx_executable_with_prebuilt_archive(project, architectures, outcome):
    prebuilt = create_static_library(project.source / "libpre.a", compile_kernel(architectures, "lib"))
    links = f'find_package(CUDAToolkit)\ntarget_link_libraries(app "{prebuilt}" CUDA::cudart_static)\n'
    project.write_default_cmakelists(HOST, links, TESTS).configure(UNCHECKED, env=make_gpu_env(RTX_3080))
    project.build()
    assert project.run_ctest("-R", "images").outcomes == {"images.app": outcome}


def test_gpu_tests_pass_on_shared_runner(project, tmp_path):
    project.write_default_cmakelists(APP, "add_executable(second main.cu)\n", TESTS).configure(
        SHARED_RUNTIME, "-DAUTO_ARCH_GPUS=H100"
    )
    project.build()
    exclusive = {**make_runtime_env(H100), "MOCK_EXCLUSIVE": tmp_path / "in use"}
    assert set(project.run_ctest("-j6", env=exclusive).outcomes.values()) == {"Passed"}
    pinned_to_one = {**make_runtime_env(T4, H100), "CUDA_VISIBLE_DEVICES": "1", "AUTO_ARCH_STRICT": "ON"}
    assert set(project.run_ctest(env=pinned_to_one).outcomes.values()) == {"Passed"}
    result = project.run_ctest(env=make_runtime_env(T4, T4, H100, fault="lost-gpu"))
    assert set(result.outcomes.values()) == {"Passed"}
    assert_output_contains(result, "GPU 2, NVIDIA H100", "A GPU could not be read")
    strict = {**make_runtime_env(H100, H100, H100, fault="lost-gpu"), "AUTO_ARCH_STRICT": "ON"}
    assert project.run_ctest("-R", "launch$", env=strict).outcomes == {"launch": "Failed"}
