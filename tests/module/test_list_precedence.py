"""Precedence among the user's, the project's and CMake's architecture lists, and diagnostics for ignored settings."""

import random
import re
import shutil

import pytest

from support.project import APP, INSTALLED, PROJECT, make_params
from support.tools import (
    A100,
    CMAKE_VERSIONS,
    GTX_1080_TI,
    H100,
    RTX_3080,
    T4,
    assert_output_contains,
    find_cmake,
    find_nvcc,
    get_built_targets,
    make_gpu_env,
    parse_targets,
    select_slow_cases,
)

INCLUDE_POSITIONS = {"before": INSTALLED + PROJECT, "after": PROJECT + INSTALLED}
PRINT_ARCHITECTURES = APP + 'get_target_property(given app CUDA_ARCHITECTURES)\nmessage(STATUS "app has ${given}.")\n'


def edit_cache(project, value):
    cache = project.binary / "CMakeCache.txt"
    text, count = re.subn(r"(?m)^(CMAKE_CUDA_ARCHITECTURES:\w+=).*", rf"\g<1>{value}", cache.read_text())
    cache.write_text(text)
    return count


@pytest.mark.parametrize("preamble", make_params(INCLUDE_POSITIONS))
def test_mistyped_gpu_does_not_affect_next_configure(project, preamble):
    assert_output_contains(
        project.write_cmakelists(preamble, PRINT_ARCHITECTURES).assert_configure_fails("-DAUTO_ARCH_GPUS=H1000"),
        "H1000",
    )
    assert_output_contains(project.configure("-DAUTO_ARCH_GPUS=H100"), "app has 90.")


@pytest.mark.parametrize(
    ("seed", "version"),
    [(1, "3.20"), (3, "default"), *select_slow_cases((2, "3.28"), (4, "3.20"), (5, "4.5"), (6, "3.28"))],
)
def test_cmake_default_never_becomes_user_list_in_random_configure_sequence(project, seed, version):
    rng = random.Random(seed)
    project.cmake = find_cmake(version)
    stop = "message(FATAL_ERROR stop)\n"
    user_list = None
    steps = []
    for _ in range(25):
        preamble = rng.choice(list(INCLUDE_POSITIONS.values()))
        step = rng.choice(
            ["typo", "error", "early error", "off", "no module", "redetect", "set list", "unset list", "valid", "valid"]
        )
        steps.append(step)
        project.write_cmakelists(
            {"early error": PROJECT + stop, "no module": PROJECT}.get(step, preamble),
            stop if step == "error" else "",
            PRINT_ARCHITECTURES,
        )
        options = [
            "-DAUTO_ARCH_GPUS=" + ("H1000" if step == "typo" else "detect"),
            f"-DAUTO_ARCH={step != 'off'}",
            "--no-warn-unused-cli",
        ]
        if step == "set list":
            user_list = rng.choice(["75", "80;90-real"])
            options.append(f"-DCMAKE_CUDA_ARCHITECTURES={user_list}")
        elif step == "unset list":
            user_list = None
            options.append("-UCMAKE_CUDA_ARCHITECTURES")
        elif step == "redetect":
            shutil.rmtree(project.binary / "CMakeFiles", ignore_errors=True)
        result = project.configure(*options, env=make_gpu_env(RTX_3080), status=None)
        if step in ["redetect", "set list", "unset list", "valid"]:
            assert f"app has {user_list or '86'}." in result.stdout, f"{steps}\n{result.text}"


PRESETS = """{"version": 2, "configurePresets": [{"name": "p", "generator": "Ninja", "binaryDir": "the build",
"cacheVariables": {"CMAKE_CUDA_ARCHITECTURES": {"type": "STRING", "value": "90-real"}}}]}"""


@pytest.mark.parametrize("version", CMAKE_VERSIONS)
@pytest.mark.parametrize("preamble", make_params(INCLUDE_POSITIONS))
def test_cached_list_origin_is_identified_by_each_cmake_version(project, version, preamble):
    project.cmake = find_cmake(version)
    project.write_file("CMakePresets.json", PRESETS)
    project.write_cmakelists(preamble, PRINT_ARCHITECTURES)
    for options, expected in [
        ([], "75"),
        ([], "75"),
        (["-DCMAKE_CUDA_ARCHITECTURES=90"], "90"),
        ([], "90"),
        (["-DCMAKE_CUDA_ARCHITECTURES:STRING=80;90"], "80;90"),
        (["--preset", "p"], "90-real"),
    ]:
        result = project.configure(*options, env=make_gpu_env(T4), expect_warning=expected != "75")
        assert_output_contains(result, f"app has {expected}.")
        assert "set(... CACHE)" not in result.text
    assert_output_contains(
        project.assert_configure_fails("-DCMAKE_CUDA_ARCHITECTURES=70;90", env=make_gpu_env(T4)), "70"
    )
    assert_output_contains(project.configure("-UCMAKE_CUDA_ARCHITECTURES", env=make_gpu_env(RTX_3080)), "app has 86.")


@pytest.mark.parametrize("version", CMAKE_VERSIONS)
def test_cmake_default_is_distinguished_from_equal_command_line_value(project, version):
    project.cmake = find_cmake(version)
    project.write_default_cmakelists(PRINT_ARCHITECTURES)
    assert_output_contains(
        project.configure("-DCMAKE_CUDA_ARCHITECTURES:STRING=75", env=make_gpu_env(RTX_3080)), "app has 75."
    )
    shutil.rmtree(project.binary)
    assert_output_contains(project.configure(env=make_gpu_env(RTX_3080)), "app has 86.")


CACHED = 'set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "Our GPUs")\n'


@pytest.mark.parametrize(
    "code",
    make_params(
        {
            "in an included file": "include(gpus.cmake)\n",
            "in an else": f"if(NOTHING)\nelse()\n{CACHED}endif()\n",
            "internal": 'set(CMAKE_CUDA_ARCHITECTURES 80 CACHE INTERNAL "")\n',
            "with a comment": 'set(CMAKE_CUDA_ARCHITECTURES # (project)\n 80 CACHE STRING "x")\n',
            "with CMake's help string": CACHED.replace("Our GPUs", "CUDA architectures"),
        }
    ),
)
def test_cached_list_of_unknown_origin_is_extended_for_gpu(project, code):
    project.write_file("gpus.cmake", CACHED)
    project.write_cmakelists(code, PROJECT, INSTALLED, PRINT_ARCHITECTURES)
    for _ in range(2):
        assert_output_contains(
            project.configure(env=make_gpu_env(T4)), "app has 75-real;80.", "may be yours or the project's"
        )
    assert_output_contains(project.configure(env=make_gpu_env(A100)), "app has 80.")


def test_cached_list_drops_targets_unsupported_by_compiler(project):
    project.write_cmakelists(CACHED.replace("80", '"70;90"'), INSTALLED, PROJECT, PRINT_ARCHITECTURES)
    assert_output_contains(project.configure(env=make_gpu_env(H100)), "app has 90.")
    assert_output_contains(project.configure("-DCMAKE_CUDA_ARCHITECTURES=70", env=make_gpu_env(A100)), "app has 80.")


@pytest.mark.parametrize(
    "preamble", make_params({"set first": CACHED + PROJECT + INSTALLED, "set later": PROJECT + INSTALLED + CACHED})
)
def test_user_list_equal_to_project_default_is_preserved(project, preamble):
    project.write_cmakelists(preamble.replace("80", '"80;90"'), PRINT_ARCHITECTURES)
    for options in [["-DCMAKE_CUDA_ARCHITECTURES=80;90"], []]:
        assert_output_contains(project.configure(*options, env=make_gpu_env(RTX_3080)), "app has 80;90.")


def test_user_list_overrides_forced_project_list(project):
    project.write_default_cmakelists(
        PRINT_ARCHITECTURES, 'set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "Project GPUs" FORCE)\n'
    )
    for options in [["-DCMAKE_CUDA_ARCHITECTURES=80"], []]:
        assert_output_contains(project.configure(*options, env=make_gpu_env(RTX_3080)), "app has 80.")


@pytest.mark.parametrize("preamble", make_params(INCLUDE_POSITIONS))
@pytest.mark.parametrize("cache_arguments", make_params({"plain": "", "cached": ' CACHE STRING ""'}))
@pytest.mark.parametrize("version", ["3.20", "default"])
def test_toolchain_file_list_is_treated_as_user_list(project, preamble, cache_arguments, version):
    project.cmake = find_cmake(version)
    toolchain = project.write_file(
        "toolchain.cmake", f"include_guard()\nset(CMAKE_CUDA_ARCHITECTURES 75{cache_arguments})\n"
    )
    project.write_cmakelists(preamble, PRINT_ARCHITECTURES)
    for options in [[f"-DCMAKE_TOOLCHAIN_FILE={toolchain}"], []]:
        assert_output_contains(
            project.configure(*options, env=make_gpu_env(RTX_3080)), "app has 75.", "kept from the toolchain file's"
        )


def test_toolchain_file_without_list_does_not_affect_plan(project):
    toolchain = project.write_file("toolchain.cmake", "add_compile_definitions(X)\n")
    project.write_cmakelists(PROJECT, "set(CMAKE_CUDA_ARCHITECTURES 90)\n", INSTALLED, PRINT_ARCHITECTURES)
    assert_output_contains(
        project.configure(f"-DCMAKE_TOOLCHAIN_FILE={toolchain}", env=make_gpu_env(RTX_3080)), "app has 86."
    )


@pytest.mark.parametrize("preamble", make_params(INCLUDE_POSITIONS))
def test_edited_cache_value_is_treated_as_user_list(project, preamble):
    project.write_cmakelists(preamble, PRINT_ARCHITECTURES).configure(env=make_gpu_env(RTX_3080))
    for edited in ["80", "75"]:
        assert edit_cache(project, edited) == 1
        assert_output_contains(
            project.configure(env=make_gpu_env(RTX_3080)), f"app has {edited}.", "kept from CMAKE_CUDA_ARCHITECTURES"
        )


def test_user_list_must_support_requested_generation(project):
    result = project.write_default_cmakelists(APP).assert_configure_fails(
        "-DAUTO_ARCH_GPUS=Hopper", "-DCMAKE_CUDA_ARCHITECTURES=80-real"
    )
    assert_output_contains(result, "has no image for compute capability 9.0, part of Hopper")


IN_A_FUNCTION = f"function(inner)\n{INSTALLED}endfunction()\nfunction(outer)\ninner()\nendfunction()\nouter()\n"


@pytest.mark.parametrize("preamble", make_params({"before": IN_A_FUNCTION + PROJECT, "after": PROJECT + IN_A_FUNCTION}))
def test_include_inside_function_applies_plan(project, preamble):
    project.write_file("sub/CMakeLists.txt", "add_library(lib ../lib.cu)\n")
    project.write_cmakelists(
        preamble, "add_subdirectory(sub)\n", APP, 'message(STATUS "torch ${AUTO_ARCH_TORCH_LIST}")\n'
    )
    assert_output_contains(project.configure(env=make_gpu_env(RTX_3080)), "torch 8.6+PTX")
    project.build()
    assert (
        get_built_targets(project.binary / "app")
        == get_built_targets(project.binary / "sub/liblib.a")
        == parse_targets("86-real;86-virtual")
    )


def test_auto_arch_off_from_environment_is_reported_on_each_configure(project):
    project.write_default_cmakelists(APP).configure(env={"AUTO_ARCH": "OFF"})
    assert_output_contains(project.configure(), "off (AUTO_ARCH)", "AUTO_ARCH=OFF is cached from the environment")
    assert_output_contains(
        project.configure("-U_CUDA_ARCH_AUTO_ENV_AUTO_ARCH", env=make_gpu_env(T4)), "CudaArchAuto: 75 ("
    )


@pytest.mark.parametrize(
    ("body", "options", "env", "expected_text"),
    make_params(
        {
            "second include": (INSTALLED + "set(AUTO_ARCH_GPUS H100)\n" + INSTALLED, [], {}, "AUTO_ARCH_GPUS=H100"),
            "subproject": (INSTALLED + "add_subdirectory(sub)\n", [], {}, "AUTO_ARCH_GPUS=H100"),
            "set too late": (INSTALLED + "set(AUTO_ARCH_MINIMUM 8.0)\n", [], {}, "AUTO_ARCH_MINIMUM=8.0"),
            "mistyped": ("set(AUTO_ARCH_GPU H100)\n" + INSTALLED, [], {}, "AUTO_ARCH_GPU"),
            "shadowed": (
                "set(AUTO_ARCH_GPUS detect)\n" + INSTALLED,
                ["-DAUTO_ARCH_GPUS=L4"],
                {},
                "AUTO_ARCH_GPUS=L4 in the cache",
            ),
            "environment": (
                INSTALLED,
                ["-DAUTO_ARCH_GPUS=detect"],
                {"AUTO_ARCH_GPUS": "L4"},
                "AUTO_ARCH_GPUS=L4 in the environment",
            ),
            "user list": (INSTALLED, ["-DCMAKE_CUDA_ARCHITECTURES=86", "-DAUTO_ARCH_PTX=OFF"], {}, "AUTO_ARCH_PTX"),
            "driver": (INSTALLED, ["-DAUTO_ARCH_DRIVER=13.0"], {}, "AUTO_ARCH_DRIVER"),
            "CUDAARCHS": (INSTALLED, ["-DCMAKE_CUDA_ARCHITECTURES:STRING=86"], {"CUDAARCHS": "90"}, "CUDAARCHS=90"),
        }
    ),
)
def test_ignored_setting_is_reported(project, body, options, env, expected_text):
    project.write_file("sub/CMakeLists.txt", "set(AUTO_ARCH_GPUS H100)\n" + INSTALLED)
    result = project.write_cmakelists(PROJECT, body, APP).configure(
        *options, env={**make_gpu_env(RTX_3080), **env}, expect_warning=None
    )
    assert_output_contains(result, f"{expected_text} has no effect")
    assert project.read_plan() == "86-real;86-virtual"


@pytest.mark.parametrize("preamble", make_params(INCLUDE_POSITIONS))
def test_settings_are_restored_after_compiler_change(project, preamble):
    project.write_cmakelists(preamble, PRINT_ARCHITECTURES)
    assert_output_contains(
        project.assert_configure_fails("-DAUTO_ARCH_GPUS=GTX 1080 Ti", "-DAUTO_ARCH_PTX=OFF"), "Use CUDA 12.9 or older"
    )
    prefix = {
        "CMAKE_PREFIX_PATH": re.search("CMAKE_PREFIX_PATH:.*=(.*)", (project.binary / "CMakeCache.txt").read_text())[1]
    }
    result = project.configure(
        f"-DCMAKE_CUDA_COMPILER={find_nvcc('12.4')}",
        env={**make_gpu_env(GTX_1080_TI, H100), **prefix},
        expect_warning=True,
    )
    assert_output_contains(result, "AUTO_ARCH_GPUS=GTX 1080 Ti is restored")
    assert project.read_plan() == "61-real"
    assert not (project.binary / "cuda-arch-saved").exists()
