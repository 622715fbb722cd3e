"""The configure-time audit, restricted targets, and argument validation of the public functions."""

import shutil

import pytest

from support.project import APP, HOST, INSTALLED, LIB, PROJECT, TESTS, make_params, pin_architectures
from support.tools import (
    A100,
    H100,
    RTX_3080,
    SOURCE,
    T4,
    assert_output_contains,
    get_built_targets,
    make_gpu_env,
    parse_targets,
    select_slow_cases,
)

CONSUMER = "add_executable(app uses_lib.cu)\ntarget_link_libraries(app PRIVATE lib)\n"
MISSING = "would have no image for GeForce RTX 3080"
FETCHED = 'include(FetchContent)\nFetchContent_Declare(dep SOURCE_DIR "${CMAKE_SOURCE_DIR}/dep")\nFetchContent_MakeAvailable(dep)\n'
INCOMPATIBLE_TARGETS = {
    "target property": (LIB + pin_architectures("lib", "75-real"), MISSING),
    "variable": ("set(CMAKE_CUDA_ARCHITECTURES 90)\n" + LIB, MISSING),
    "fetched project": (FETCHED, MISSING),
    "target flags": (
        LIB
        + pin_architectures("lib", "OFF")
        + 'target_compile_options(lib PRIVATE "SHELL:-gencode arch=compute_90,code=sm_90")\n',
        MISSING,
    ),
    "directory flags": ("add_subdirectory(flags)\n", "has no target sm_70"),
    "conflicting pair": (LIB + pin_architectures("lib", "100;100f"), "nvcc rejects"),
    "deferred call": (
        LIB + "cmake_language(DEFER CALL set_property TARGET lib PROPERTY CUDA_ARCHITECTURES 90)\n",
        MISSING,
    ),
    "links without flags": (
        LIB + pin_architectures("lib", "90") + "add_library(i INTERFACE)\ntarget_link_libraries(lib i m)\n",
        MISSING,
    ),
}
FLAG = "add_library(i INTERFACE{})\nset_property(TARGET i PROPERTY INTERFACE_COMPILE_OPTIONS -arch=sm_86)\ntarget_link_libraries(lib i)\n"
POSSIBLY_COMPATIBLE_TARGETS = {
    "older cubin": LIB + pin_architectures("lib", "80-real"),
    "PTX": LIB + pin_architectures("lib", "75"),
    "preset": LIB + pin_architectures("lib", "all-major"),
    "target flag": LIB
    + pin_architectures("lib", "OFF")
    + "target_compile_options(lib PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-arch=sm_86>)\n",
    "conditional flag": LIB
    + pin_architectures("lib", "90")
    + "target_compile_options(lib PRIVATE $<$<CONFIG:Release>:-arch=sm_86>)\n",
    "source flag": LIB
    + pin_architectures("lib", "90")
    + "set_property(SOURCE lib.cu PROPERTY COMPILE_OPTIONS -gencode=arch=compute_86,code=sm_86)\n",
    "interface flag": LIB + pin_architectures("lib", "90") + FLAG.format(""),
    "imported flag": LIB + pin_architectures("lib", "90") + FLAG.format(" IMPORTED"),
    "ignored": LIB + pin_architectures("lib", "90") + "cuda_arch_auto_target(lib IGNORE)\n",
    "excluded directory": "add_subdirectory(dep EXCLUDE_FROM_ALL)\n",
    "conditional sources": 'add_library(lib host.cpp "$<$<BOOL:0>:main.cu;lib.cu;uses_lib.cu>")\n'
    + pin_architectures("lib", "50"),
    "source as a header": "add_library(lib host.cpp lib.cu)\nset_property(SOURCE lib.cu PROPERTY HEADER_FILE_ONLY ON)\n"
    + pin_architectures("lib", "50"),
    "source as C++": LIB + "set_property(SOURCE lib.cu PROPERTY LANGUAGE CXX)\n" + pin_architectures("lib", "50"),
    "no CUDA source": "add_library(host host.cpp)\ntarget_compile_options(host PRIVATE -march=native)\n"
    + pin_architectures("host", "50"),
}


@pytest.mark.parametrize(("body", "expected_text"), make_params(INCOMPATIBLE_TARGETS))
def test_audit_rejects_incompatible_target(project, body, expected_text):
    project.write_file(
        "dep/CMakeLists.txt", "project(dep CUDA)\nset(CMAKE_CUDA_ARCHITECTURES 90)\nadd_library(lib ../lib.cu)\n"
    )
    project.write_file(
        "flags/CMakeLists.txt", 'string(APPEND CMAKE_CUDA_FLAGS " -arch=sm_70")\nadd_library(lib ../lib.cu)\n'
    )
    assert_output_contains(
        project.write_default_cmakelists(body).assert_configure_fails(env=make_gpu_env(RTX_3080)),
        'Target "lib"',
        expected_text,
        "cuda_arch_auto_target(lib",
    )


@pytest.mark.parametrize("body", make_params(POSSIBLY_COMPATIBLE_TARGETS))
def test_audit_defers_possibly_compatible_target_to_link_check(project, body):
    project.write_file("dep/CMakeLists.txt", "add_library(unused ../lib.cu)\n" + pin_architectures("unused", "50"))
    assert "Target" not in project.write_default_cmakelists(body).configure(env=make_gpu_env(RTX_3080)).text


def test_audit_warns_for_incomplete_preset_coverage(project):
    result = project.write_default_cmakelists(LIB, pin_architectures("lib", "80")).configure(expect_warning=True)
    assert_output_contains(result, 'Target "lib" would have no image for 7.5')
    assert_output_contains(
        project.configure("-DCMAKE_CUDA_ARCHITECTURES=all-major", expect_warning=True), "no image for 7.5"
    )
    assert_output_contains(project.assert_configure_fails("-DCMAKE_CUDA_ARCHITECTURES=75;80"), "no image for 7.5")


def test_device_link_requires_matching_architectures(project):
    separable = "set_target_properties(lib app PROPERTIES CUDA_SEPARABLE_COMPILATION ON)\n"
    project.write_default_cmakelists(
        LIB, CONSUMER, separable, pin_architectures("lib", "86-real"), pin_architectures("app", "80-real")
    )
    project.configure(env=make_gpu_env(RTX_3080))
    assert_output_contains(
        project.assert_link_check_fails(), "app: lib.cu", "was omitted from the device link for GeForce RTX 3080"
    )
    project.write_default_cmakelists(
        LIB, CONSUMER, separable, "cuda_arch_auto_target(lib ONLY 90a)\n", TESTS
    ).configure(env=make_gpu_env(A100, H100))
    project.build()
    assert set(project.run_ctest("-R", "images|load", env=make_gpu_env(A100, H100)).outcomes.values()) == {"Passed"}


def test_ptx_and_cubin_targets_get_one_architecture(project):
    single = "add_library({0} OBJECT lib.cu)\nset_property(TARGET {0} PROPERTY CUDA_{1}_COMPILATION ON)\n"
    project.write_default_cmakelists(single.format("ptx", "PTX")).configure("-DAUTO_ARCH_GPUS=A100,H100")
    project.build()
    assert ".target sm_80" in next(project.binary.rglob("lib*.ptx")).read_text()
    project.write_default_cmakelists(single.format("ptx", "PTX"), single.format("cubin", "CUBIN"))
    assert_output_contains(project.assert_configure_fails(), 'Target "cubin" emits one cubin')
    assert_output_contains(
        project.write_default_cmakelists(single.format("ptx", "PTX")).assert_configure_fails("-DAUTO_ARCH_DRIVER=12.4"),
        "too old",
    )


@pytest.mark.parametrize(
    ("gpus", "portable", "hopper"),
    [
        ([A100], "80-real;80-virtual", False),
        *select_slow_cases(([H100], "90-real;90-virtual", True)),
        ([A100, H100], "80-real;90-real;90-virtual", True),
    ],
)
def test_hopper_example_builds_kernel_only_for_hopper(project, gpus, portable, hopper):
    project.source = SOURCE / "examples/hopper-kernel"
    project.configure(env=make_gpu_env(*gpus))
    project.build()
    assert get_built_targets(project.binary / "app") == parse_targets(portable) | ({"90a-real"} if hopper else set())
    names = ["app", "hopper"] if hopper else ["app"]
    expected = {f"{test}.{name}": "Passed" for test in ["images", "load"] for name in names}
    assert project.run_ctest("-R", "images|load", env=make_gpu_env(*gpus)).outcomes == expected


def test_selected_list_marks_target_as_restricted(project):
    select = 'cuda_arch_auto_select(new MINIMUM 8.0)\ncuda_arch_auto_select(none ONLY 100a)\nmessage(STATUS "none=${none}.")\n'
    project.write_default_cmakelists(select, LIB, pin_architectures("lib", "${new}"), CONSUMER, TESTS)
    assert_output_contains(project.configure("-DAUTO_ARCH_GPUS=T4,A100"), "none=.")
    project.build()
    assert get_built_targets(project.binary / "liblib.a") == parse_targets("80-real;80-virtual")
    assert project.run_ctest("-R", "images").outcomes == {"images.app": "Passed", "images.lib": "Passed"}


INVALID_CALLS = {
    "no target": ("cuda_arch_auto_target()", "the target is missing"),
    "unknown target": ("cuda_arch_auto_target(nothing)", '"nothing" is not a target'),
    "no value": ("cuda_arch_auto_target(app MINIMUM)", "MINIMUM needs a value"),
    "extra argument": ("cuda_arch_auto_target(app MINIMUM 8.0 extra)", 'unexpected argument "extra"'),
    "unknown minimum": ("cuda_arch_auto_target(app MINIMUM 91)", 'MINIMUM "91"'),
    "impossible suffix": ("cuda_arch_auto_target(app ONLY 80a)", 'ONLY "80a"'),
    "unknown features": ("cuda_arch_auto_target(app FEATURES best)", 'FEATURES "best"'),
    "ignore with more": ("cuda_arch_auto_target(app IGNORE ONLY 90a)", "IGNORE takes no other"),
    "no variable": ("cuda_arch_auto_select(ONLY 90a)", "the variable's name is missing"),
    "no keyword": ("cuda_arch_auto_add_tests(app)", 'unexpected argument "app"'),
    "unknown test target": ("cuda_arch_auto_add_tests(TARGETS nothing)", '"nothing" is not a target'),
}


@pytest.mark.parametrize(("call", "expected_text"), make_params(INVALID_CALLS))
def test_invalid_arguments_print_usage(project, call, expected_text):
    project.write_cmakelists("project(p CXX)\n", INSTALLED, HOST, call)
    assert_output_contains(
        project.assert_configure_fails(env=make_gpu_env(T4)), expected_text, f"The form is: {call.split('(')[0]}("
    )


def test_restriction_that_excludes_every_gpu_fails(project):
    assert_output_contains(
        project.write_default_cmakelists(APP, "cuda_arch_auto_target(app ONLY 90a)").assert_configure_fails(
            env=make_gpu_env(T4)
        ),
        "no architecture remains",
        "Tesla T4",
    )


@pytest.mark.parametrize(
    ("parent", "expected", "app"),
    [
        ("", "86-real;86-virtual", "75-real;75-virtual"),
        ("set(CMAKE_CUDA_ARCHITECTURES 80-real)\n", "80-real", "80-real"),
        ("set(AUTO_ARCH_GPUS H100)\n" + INSTALLED, "90-real;90-virtual", "90-real;90-virtual"),
    ],
)
def test_subproject_inherits_parent_list_without_changing_parent(project, parent, expected, app):
    project.write_file("sub/CMakeLists.txt", "project(sub CUDA)\n" + INSTALLED + LIB)
    shutil.copy(project.source / "lib.cu", project.source / "sub")
    project.write_cmakelists(PROJECT, parent, "add_subdirectory(sub)\n", APP).configure(env=make_gpu_env(RTX_3080))
    project.build()
    assert (get_built_targets(project.binary / "sub/liblib.a"), get_built_targets(project.binary / "app")) == (
        parse_targets(expected),
        parse_targets(app),
    )


def test_separable_library_includes_architectures_of_linking_parent(project):
    project.write_file("sub/lib.cu", "__device__ int twice(int x) { return 2 * x; }\n")
    project.write_file(
        "main.cu", "__device__ int twice(int);\n__global__ void k(int* p) { *p = twice(*p); }\nint main() {}\n"
    )
    separable = "set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\n"
    project.write_file(
        "sub/CMakeLists.txt", "project(sub CUDA)\n" + INSTALLED + LIB + "add_library(sub::lib ALIAS lib)\n"
    )
    project.write_cmakelists(
        PROJECT, separable, "add_subdirectory(sub)\n", APP, "target_link_libraries(app sub::lib)\n"
    )
    project.configure(env=make_gpu_env(RTX_3080))
    project.assert_builds_silently()
    assert get_built_targets(project.binary / "sub/liblib.a") == parse_targets("75-real;75-virtual;86-real;86-virtual")
