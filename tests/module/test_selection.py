"""The plan that include(CudaArchAuto) selects, for each GPU configuration and setting."""

import json
import time
from pathlib import Path

import pytest

from support.project import APP, FROM_SOURCE, HOST, INSTALLED, PROJECT, make_params
from support.tools import (
    A100,
    GTX_1080_TI,
    H100,
    RTX_3080,
    RTX_5090,
    T4,
    TOOLS,
    Skip,
    assert_output_contains,
    find_nvcc,
    get_built_targets,
    make_gpu_env,
    parse_targets,
    require_tool,
    run_in_mount_namespace,
)

PORTABLE = "75-real;80-real;86-real;90-real;100-real;120-real;120-virtual"
# Reading a result variable computes the plan without the cost of enabling CUDA.
READ_PLAN = 'message(STATUS "${AUTO_ARCH_GENCODE_FLAGS}")\n'
EARLY_INCLUDE = INSTALLED + PROJECT
INCLUDE_POSITIONS = {
    "before": EARLY_INCLUDE,
    "between": "project(p LANGUAGES CXX)\n" + INSTALLED + "enable_language(CUDA)\n",
    "after": PROJECT + INSTALLED,
}


@pytest.mark.parametrize(
    ("gpus", "toolkit", "options", "expected", "expect_warning"),
    [
        ([RTX_3080], "13.0", [], "86-real;86-virtual", False),
        ([GTX_1080_TI, RTX_3080], "12.9", [], "61-real;61-virtual;86-real;86-virtual", False),
        ([RTX_5090], "12.4", [], "90-virtual", True),
        ([H100], "13.0", ["-DAUTO_ARCH_FEATURES=specific"], "90a-real;90-virtual", False),
        ([], "13.0", [], PORTABLE, False),
    ],
)
def test_built_targets_match_plan(project, gpus, toolkit, options, expected, expect_warning):
    project.toolkit = toolkit
    project.write_default_cmakelists(APP).configure(
        "-DAUTO_ARCH=ON",
        *options,
        env=make_gpu_env(*gpus),
        expect_warning=None if toolkit == "12.9" else expect_warning,
    )
    assert project.read_plan() == expected
    project.build()
    assert get_built_targets(project.binary / "app") == parse_targets(expected)


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_unsupported_gpu_fails_configure(project, generator):
    project.generator = generator
    project.write_default_cmakelists(APP).configure(env=make_gpu_env(RTX_3080))
    result = project.assert_configure_fails(env=make_gpu_env(GTX_1080_TI, driver="13.0"))
    assert_output_contains(
        result, "CUDA 13.0 cannot build for GeForce GTX 1080 Ti", "a CUDA 13.0 driver", "Use CUDA 12.9 or older"
    )
    assert not (project.binary / "cuda-arch-plan.json").exists()
    assert_output_contains(
        project.build(env=make_gpu_env(GTX_1080_TI), status="nonzero"), "cannot build for GeForce GTX 1080 Ti"
    )
    assert_output_contains(
        project.assert_configure_fails(env=make_gpu_env(H100, driver="12.4")),
        "H100",
        "CUDA 12.4 driver is too old",
        "R580",
    )
    assert_output_contains(
        project.configure(env=make_gpu_env(GTX_1080_TI, RTX_3080), expect_warning=True), "skipped", "GTX 1080 Ti"
    )
    assert_output_contains(
        project.assert_configure_fails("-DAUTO_ARCH_STRICT=ON", env=make_gpu_env(GTX_1080_TI, RTX_3080)), "GTX 1080 Ti"
    )


@pytest.mark.parametrize(
    ("include_position", "generator"),
    list(zip(INCLUDE_POSITIONS, ["Ninja", "Ninja Multi-Config", "Unix Makefiles"], strict=True)),
)
def test_reconfigure_rebuilds_only_after_gpu_change(project, include_position, generator):
    project.generator = generator
    project.write_cmakelists(INCLUDE_POSITIONS[include_position], APP).configure(env=make_gpu_env(RTX_3080))
    project.build()
    app = next(path for path in project.binary.rglob("app") if path.is_file())
    assert get_built_targets(app) == parse_targets("86-real;86-virtual")
    original_mtime = app.stat().st_mtime_ns
    project.configure(env=make_gpu_env(RTX_3080))
    assert "CudaArchAuto" not in project.build().text
    assert app.stat().st_mtime_ns == original_mtime
    project.configure(env=make_gpu_env(RTX_5090))
    project.build()
    assert get_built_targets(app) == parse_targets("120-real;120-virtual")
    assert_output_contains(project.configure(), "GPUs saved by an earlier configure", "No GPU found")
    assert project.read_plan() == "120-real;120-virtual"
    assert_output_contains(project.assert_configure_fails("-DAUTO_ARCH_STRICT=ON"), "No GPU was found")


@pytest.mark.parametrize("preamble", [FROM_SOURCE + "project(p CUDA)\n", "project(p CUDA)\n" + FROM_SOURCE])
def test_probe_is_compiled_once_without_project_flags(project, preamble):
    project.write_cmakelists(preamble, APP).configure(env={**make_gpu_env(T4), "CXXFLAGS": "--no-such-flag"})
    probe = project.binary / "CMakeFiles/CudaArchAuto/cuda-arch-probe"
    original_mtime = probe.stat().st_mtime_ns
    project.configure(env=make_gpu_env(A100))
    assert (project.read_plan(), probe.stat().st_mtime_ns) == ("80-real;80-virtual", original_mtime)
    assert not probe.with_name("cuda-arch-audit").exists()


@pytest.mark.parametrize("include_position", ["before", "after"])
def test_user_list_overrides_plan_but_cmake_default_does_not(project, include_position):
    project.write_cmakelists(INCLUDE_POSITIONS[include_position], APP).configure(env=make_gpu_env(RTX_3080))
    result = project.configure("-DCMAKE_CUDA_ARCHITECTURES=90-real", env=make_gpu_env(RTX_3080), expect_warning=True)
    assert_output_contains(result, "has no image for GeForce RTX 3080", "Add 86-real")
    assert_output_contains(project.assert_configure_fails("-DAUTO_ARCH_GPUS=T4"), "has no image for T4")
    assert_output_contains(
        project.assert_configure_fails("-DAUTO_ARCH_GPUS=detect", "-DCMAKE_CUDA_ARCHITECTURES=70"),
        "has no target sm_70",
        "12.9",
    )
    project.configure("-DCMAKE_CUDA_ARCHITECTURES=native", env=make_gpu_env(H100))
    assert project.read_plan() == "90-real;90-virtual"
    project.configure("-UCMAKE_CUDA_ARCHITECTURES", env=make_gpu_env(A100))
    assert project.read_plan() == "80-real;80-virtual"


@pytest.mark.parametrize("include_position", ["before", "after"])
@pytest.mark.parametrize(("options", "env"), [(["-DCMAKE_CUDA_ARCHITECTURES=75"], {}), ([], {"CUDAARCHS": "75"})])
def test_user_list_equal_to_cmake_default_is_preserved(project, include_position, options, env):
    project.write_cmakelists(INCLUDE_POSITIONS[include_position], APP).configure(
        *options, env={**make_gpu_env(RTX_3080), **env}
    )
    assert project.read_plan() == "75-real;75-virtual"
    project.configure(env=make_gpu_env(RTX_3080))
    assert project.read_plan() == "75-real;75-virtual"


def test_module_replaces_default_in_already_configured_tree(project):
    project.write_cmakelists(PROJECT, APP).configure()
    project.write_default_cmakelists(APP)
    for _ in range(2):
        project.configure(env=make_gpu_env(RTX_3080))
        assert project.read_plan() == "86-real;86-virtual"


@pytest.mark.parametrize(
    "preamble",
    [
        "set(CMAKE_CUDA_ARCHITECTURES 70)\n" + EARLY_INCLUDE,
        PROJECT + "set(CMAKE_CUDA_ARCHITECTURES 70)\n" + INSTALLED,
        INSTALLED + 'set(CMAKE_CUDA_ARCHITECTURES "70" CACHE STRING "Our GPUs")\n' + PROJECT,
    ],
)
def test_plan_replaces_earlier_project_list(project, preamble):
    project.write_cmakelists(preamble, APP)
    for _ in range(2):
        assert_output_contains(
            project.configure(env=make_gpu_env(RTX_3080)), "replacing the project's CMAKE_CUDA_ARCHITECTURES (70)"
        )
        assert project.read_plan() == "86-real;86-virtual"
    project.configure("-DCMAKE_CUDA_ARCHITECTURES=80-real", env=make_gpu_env(RTX_3080))
    assert project.read_plan() == "80-real"


def test_native_without_gpu_falls_back_when_included_early(project):
    project.write_cmakelists(EARLY_INCLUDE, APP).configure("-DCMAKE_CUDA_ARCHITECTURES=native")
    assert project.read_plan() == PORTABLE


def test_settings_determine_plan_and_result_variables(project):
    project.write_default_cmakelists(
        APP, 'message(STATUS "results ${AUTO_ARCH_GENCODE_FLAGS} ${AUTO_ARCH_TORCH_LIST}.")\n'
    )
    result = project.configure(env=make_gpu_env(T4, H100))
    assert_output_contains(
        result, "Tesla T4 (compute capability 7.5): sm_75", "omit the oldest GPU: -DAUTO_ARCH_GPUS=9.0"
    )
    assert_output_contains(result, "results -gencode=arch=compute_75,code=sm_75;", " 7.5+PTX;9.0+PTX.")
    project.configure(
        "-DAUTO_ARCH_GPUS=detect,A10", "-DAUTO_ARCH_PTX=OFF", env={**make_gpu_env(T4, H100), "CUDA_VISIBLE_DEVICES": ""}
    )
    assert project.read_plan() == "75-real;86-real;90-real"
    project.configure("-DAUTO_ARCH_GPUS=visible", env={**make_gpu_env(T4, H100), "CUDA_VISIBLE_DEVICES": "1"})
    assert project.read_plan() == "90-real"
    project.configure("-DAUTO_ARCH_GPUS=portable", "-DAUTO_ARCH_MINIMUM=8.9")
    assert project.read_plan() == "89-real;90-real;100-real;120-real"
    assert_output_contains(
        project.assert_configure_fails("-DAUTO_ARCH_GPUS=H100", "-DAUTO_ARCH_DRIVER=550.54.14"), "driver 550.54.14"
    )
    project.configure("-UAUTO_ARCH_*", env={"AUTO_ARCH_GPUS": "L4"})
    project.configure(env=make_gpu_env(T4))
    assert project.read_plan() == "89-real;89-virtual"


@pytest.mark.parametrize(
    "name",
    [
        "",
        "_GPUS",
        "_IF_NO_GPU",
        "_DRIVER",
        "_MINIMUM",
        "_FEATURES",
        "_PTX",
        "_COMPRESS",
        "_STRICT",
        "_TIMEOUT",
        "_CHECK",
    ],
)
def test_invalid_setting_error_includes_value(project, name):
    assert_output_contains(
        project.write_cmakelists("project(p CXX)\n", INSTALLED, READ_PLAN, HOST).assert_configure_fails(
            f"-DAUTO_ARCH{name}=banana", env={"CUDACXX": find_nvcc()}
        ),
        '"banana"',
    )


def test_auto_arch_off_disables_selection_and_driver_loading(project, tmp_path):
    project.write_default_cmakelists(
        APP, "enable_testing()\ncuda_arch_auto_add_tests()\n", "cuda_arch_auto_target(app MINIMUM 8.0)\n"
    )
    env = {**make_gpu_env(RTX_5090), "MOCK_LOG": tmp_path / "log"}
    # CMake itself calls the driver while it first detects the compiler.
    project.configure("-DAUTO_ARCH=OFF", "-DCMAKE_CUDA_ARCHITECTURES=75;80-real")
    project.configure(env=env)
    project.build()
    assert get_built_targets(project.binary / "app") == {"80-real"}
    assert project.run_ctest("-R", "images", env=env).outcomes == {"images.app": "Passed"}
    assert not (tmp_path / "log").exists()


def test_fleet_file_change_triggers_reconfigure(project):
    fleet = project.write_file("ci/gpus.csv", "name\nT4\n")
    project.write_default_cmakelists(APP).configure("-DAUTO_ARCH_GPUS=@ci/gpus.csv")
    time.sleep(0.05)
    fleet.write_text("name\nA100\n")
    project.build()
    assert get_built_targets(project.binary / "app") == parse_targets("80-real;80-virtual")


NO_GPU = {
    "no device": (make_gpu_env(), "found no device"),
    "mismatch": (make_gpu_env(H100, fault="803"), "version mismatch"),
    "compat": (make_gpu_env(H100, fault="804"), "forward-compatibility"),
    "fabric": (make_gpu_env(H100, fault="802"), "fabricmanager"),
    "crash": (make_gpu_env(H100, fault="crash"), "the driver crashed (signal 11)"),
    "hang": (make_gpu_env(H100, fault="hang"), "no response within 1 s"),
}


@pytest.mark.parametrize(("env", "expected_text"), make_params(NO_GPU))
def test_detection_reports_specific_cause_of_failure(project, env, expected_text):
    project.write_cmakelists("project(p NONE)\n", INSTALLED, READ_PLAN)
    assert_output_contains(
        project.configure("-DAUTO_ARCH_TIMEOUT=1", "-DAUTO_ARCH_IF_NO_GPU=A100", env=env, timeout=60), expected_text
    )
    assert project.read_plan() == "80-real;80-virtual"


def test_detection_reports_stub_driver_and_lost_gpu(project, tmp_path):
    (tmp_path / "libcuda.so.1").symlink_to(next(find_nvcc().resolve().parents[1].glob("**/stubs/libcuda.so")))
    result = project.write_default_cmakelists(APP).configure(env={"LD_LIBRARY_PATH": tmp_path})
    assert_output_contains(result, f"{tmp_path}/libcuda.so.1 is the toolkit's link-time stub")
    assert_output_contains(
        project.configure(env=make_gpu_env(H100, T4, fault="lost-gpu"), expect_warning=True),
        "A GPU could not be read",
    )


def test_detection_distinguishes_missing_driver_from_missing_device(project, tmp_path):
    if Path("/proc/driver/nvidia").exists() or Path("/usr/lib/wsl").exists():
        pytest.skip(Skip.HAS_GPU.value)
    project.write_default_cmakelists(APP)
    assert_output_contains(project.configure(env={"LD_LIBRARY_PATH": ""}), "no NVIDIA driver is installed")
    # As root, NVIDIA's library creates device files, so the test mounts a private /dev.
    script = 'cd "$1"; mkdir dev; touch dev/null; mount --bind /dev/null dev/null; mount --rbind dev /dev; cmake "$2"'
    env = {"LD_LIBRARY_PATH": require_tool(TOOLS / "driver/cuda-compat")}
    assert_output_contains(run_in_mount_namespace(script, tmp_path, project.binary, env=env), "found no device")


def test_driver_compute_capability_overrides_catalog(project):
    project.write_default_cmakelists(APP)
    for env in [make_gpu_env("Tesla T4=86", "NVIDIA Z900=140"), make_gpu_env()]:
        project.configure(env=env, expect_warning=True)
        assert project.read_plan() == "86-real;86-virtual;121-virtual"


def test_gpu_name_is_not_evaluated_as_cmake_code(project):
    name = 'A "B" ${CMAKE_VERSION} $<BOOL:1> @X@ \\ ; ]] ") message(FATAL_ERROR x) #'
    project.write_default_cmakelists(
        APP, "enable_testing()\ncuda_arch_auto_add_tests()\ncuda_arch_auto_target(app MINIMUM 8.0)\n"
    )
    # Since 3.28, CMake's compiler detection fails if the driver prints a banner, so the first configure has no banner.
    for env in [make_gpu_env(f"{name}=86"), make_gpu_env(f"{name}=86", fault="banner"), make_gpu_env()]:
        assert name in project.configure(env=env).stdout
        assert json.loads((project.binary / "cuda-arch-plan.json").read_text())["gpus"][0]["name"] == name
    project.build()
    assert name in project.run_ctest("-R", "images").stdout
