"""The post-link check: include(CudaArchAuto) alone fails a build whose output cannot run on the planned GPUs."""

import pytest

from support.inputs import compile_kernel, create_static_library, link_with_host_compiler
from support.project import (
    APP,
    HOST,
    INSTALLED,
    LIB,
    NO_LINKER_DEPENDENCIES,
    PROJECT,
    TESTS,
    get_find_cuda_options,
    make_params,
    pin_architectures,
)
from support.tools import (
    A100,
    H100,
    RTX_3080,
    RTX_5090,
    T4,
    assert_output_contains,
    find_cmake,
    make_gpu_env,
)

RUNTIME = "find_package(CUDAToolkit REQUIRED)\ncmake_language(DEFER CALL target_link_libraries app PRIVATE CUDA::cudart_static)\n"
PIN_SM_90 = pin_architectures("app", "90")
CUSTOM = """
    add_custom_command(OUTPUT lib.o COMMAND ${CMAKE_CUDA_COMPILER} -c -arch=sm_90 ${CMAKE_SOURCE_DIR}/lib.cu VERBATIM)
    add_executable(app host.cpp lib.o)
"""
AS_DATA = """
    add_custom_command(OUTPUT k.fatbin COMMAND ${CMAKE_CUDA_COMPILER} -fatbin -o k.fatbin -arch=sm_90 ${CMAKE_SOURCE_DIR}/lib.cu VERBATIM)
    file(WRITE ${CMAKE_BINARY_DIR}/data.cpp [[asm(".section .rodata\\n.balign 8\\n.incbin \\"k.fatbin\\"\\n.text");]])
    set_property(SOURCE ${CMAKE_BINARY_DIR}/data.cpp PROPERTY OBJECT_DEPENDS ${CMAKE_BINARY_DIR}/k.fatbin)
    add_custom_target(fatbin DEPENDS k.fatbin)
    cmake_language(DEFER CALL add_dependencies app fatbin)
"""


@pytest.fixture
def prebuilt(project):
    """The project, with libraries in pre/ that define lib(): `old` has only sm_90, and `good` only sm_86."""
    directory = project.source / "pre"
    for name, architectures in [("old", "90-real"), ("good", "86-real")]:
        create_static_library(directory / f"lib{name}_static.a", compile_kernel(architectures, "lib"))
        link_with_host_compiler(directory / f"lib{name}.so", compile_kernel(architectures, "lib"))
    create_static_library(directory / "libother.a", compile_kernel("75;80-real;90-real;120", "other"))
    link_with_host_compiler(directory / "libwrapper.so", f"-L{directory}", "-lold", "-Wl,-rpath,$ORIGIN")
    project.write_file("two.cpp", "void lib();\nvoid other();\nint main() { lib(); other(); }\n")
    return project


def import_library(name, kind, file):
    return f"add_library({name} {kind} IMPORTED)\nset_property(TARGET {name} PROPERTY IMPORTED_LOCATION ${{CMAKE_SOURCE_DIR}}/pre/{file})\n"


def link_libraries(*items):
    return f"target_link_libraries(app PRIVATE {' '.join(items)})\n"


def get_prebuilt_path(file):
    return f"${{CMAKE_SOURCE_DIR}}/pre/{file}"


INCOMPATIBLE_BUILDS = {
    "old archive by path": (RUNTIME + HOST + link_libraries(get_prebuilt_path("libold_static.a")), "libold_static.a"),
    "old archive by name": (
        RUNTIME
        + HOST
        + f"target_link_directories(app PRIVATE {get_prebuilt_path('')})\n"
        + link_libraries("old_static"),
        "libold_static.a",
    ),
    "old archive beside a good one": (
        RUNTIME
        + "add_executable(app two.cpp)\n"
        + link_libraries(get_prebuilt_path("libold_static.a"), get_prebuilt_path("libother.a")),
        "libold_static.a",
    ),
    "old archive in linker flags": (
        RUNTIME
        + f'string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " \\"{get_prebuilt_path("libold_static.a")}\\" -lcudart_static -L${{CUDAToolkit_LIBRARY_DIR}}")\n'
        + HOST,
        "lib_kernel",
    ),
    "old shared library": (HOST + import_library("old", "SHARED", "libold.so") + link_libraries("old"), "libold.so"),
    "old shared library by name": (HOST + link_libraries(f'"-L\\"{get_prebuilt_path("")}\\""', "-lold"), "libold.so"),
    "old shared library with no rpath": (
        "set(CMAKE_SKIP_RPATH ON)\n" + HOST + link_libraries(get_prebuilt_path("libold.so")),
        "libold.so",
    ),
    "old shared library behind another": (
        "add_executable(app plain.cpp)\n" + link_libraries("-Wl,--no-as-needed", get_prebuilt_path("libwrapper.so")),
        "libold.so",
    ),
    "old shared library behind a linker script": (
        'file(WRITE ${CMAKE_BINARY_DIR}/libs.so "INPUT(\\"${CMAKE_SOURCE_DIR}/pre/libold.so\\")")\n'
        + HOST
        + link_libraries("${CMAKE_BINARY_DIR}/libs.so"),
        "libold.so",
    ),
    "old shared library in a response file": (
        'file(WRITE ${CMAKE_BINARY_DIR}/libs "\\"${CMAKE_SOURCE_DIR}/pre/libold.so\\"")\n'
        + HOST
        + link_libraries("-Wl,@libs"),
        "libold.so",
    ),
    "duplicate of an ignored library": (
        LIB
        + pin_architectures("lib", "90")
        + "cuda_arch_auto_target(lib IGNORE)\nadd_library(app SHARED $<1:lib.cu>)\n"
        + PIN_SM_90
        + link_libraries("lib"),
        "libapp.so",
    ),
    "custom command": (RUNTIME + CUSTOM, "lib.cu"),
    "fat binary as data": (AS_DATA + "add_executable(app plain.cpp ${CMAKE_BINARY_DIR}/data.cpp)\n", "in its data"),
    "interface sources": (
        "add_library(i INTERFACE)\ntarget_sources(i INTERFACE main.cu)\nadd_executable(app)\n"
        + link_libraries("i")
        + PIN_SM_90,
        "main.cu",
    ),
    "conditional source": ("add_executable(app $<IF:$<BOOL:1>,main.cu,plain.cpp>)\n" + PIN_SM_90, "main.cu"),
    "excluded in another configuration": (
        APP + PIN_SM_90 + "set_property(TARGET app PROPERTY EXCLUDE_FROM_ALL $<CONFIG:Debug>)\n",
        "main.cu",
    ),
    "option from a property": (
        APP + PIN_SM_90 + "target_compile_options(app PRIVATE $<TARGET_PROPERTY:app,NONE>)\n",
        "main.cu",
    ),
    "directory added twice": (
        "add_subdirectory(sub one)\nset(CMAKE_CUDA_ARCHITECTURES 90)\nset(number 2)\nadd_subdirectory(sub two)\n",
        "two/app2",
    ),
    "object library": (
        "add_library(o OBJECT $<1:lib.cu>)\n" + pin_architectures("o", "90") + HOST + link_libraries("o"),
        "lib.cu",
    ),
    "module": ("add_library(app MODULE $<1:lib.cu>)\n" + PIN_SM_90, "libapp.so"),
    "static library alone": ("add_library(app STATIC $<1:lib.cu>)\n" + PIN_SM_90, "libapp.a"),
    "stripped": (
        "add_executable(app $<1:main.cu>)\ntarget_link_options(app PRIVATE -s)\n" + PIN_SM_90,
        "main_source_kernel",
    ),
    "renamed and versioned": (
        "add_library(app SHARED $<1:lib.cu>)\nset_target_properties(app PROPERTIES OUTPUT_NAME x VERSION 1.2 LIBRARY_OUTPUT_DIRECTORY out)\n"
        + PIN_SM_90,
        "out/libx.so.1.2",
    ),
    "created by a deferred call": (
        "function(late)\nadd_executable(app $<1:main.cu>)\n"
        + PIN_SM_90
        + "endfunction()\ncmake_language(DEFER CALL cmake_language DEFER CALL cmake_language DEFER CALL late)\n",
        "main.cu",
    ),
    "language set explicitly": (
        'add_library(app host.cpp)\nfile(WRITE ${CMAKE_BINARY_DIR}/k.cpp "__global__ void k() {}")\ntarget_sources(app PRIVATE ${CMAKE_BINARY_DIR}/k.cpp)\nset_property(SOURCE ${CMAKE_BINARY_DIR}/k.cpp PROPERTY LANGUAGE CUDA)\n'
        + PIN_SM_90,
        "kernel k",
    ),
    "pruned after the link": (
        "add_library(app SHARED lib.cu)\n"
        + f"add_custom_command(TARGET app POST_BUILD COMMAND cp {get_prebuilt_path('libold.so')} $<TARGET_FILE:app> VERBATIM)\n",
        "libapp.so",
    ),
}


@pytest.mark.parametrize(("body", "expected_name"), make_params(INCOMPATIBLE_BUILDS))
def test_link_check_fails_incompatible_build(prebuilt, body, expected_name):
    prebuilt.write_file("sub/CMakeLists.txt", "add_executable(app${number} $<1:${CMAKE_SOURCE_DIR}/main.cu>)\n")
    prebuilt.write_default_cmakelists(body).configure(env=make_gpu_env(RTX_3080))
    assert_output_contains(
        prebuilt.assert_link_check_fails(),
        expected_name,
        "GeForce RTX 3080",
        "toolkit: CUDA 13.0, with a CUDA 13.2 driver",
        "IGNORE",
    )


COMPATIBLE_BUILDS = {
    "no GPU code": "add_executable(app plain.cpp)\nadd_library(s STATIC host.cpp)\n",
    "archive without PTX": RUNTIME + HOST + link_libraries(get_prebuilt_path("libgood_static.a")),
    "shared library without PTX": HOST + link_libraries(get_prebuilt_path("libgood.so")),
    "unused member of an old archive": APP + link_libraries(get_prebuilt_path("libold_static.a")),
    "old shared library that the linker drops": APP + link_libraries("-Wl,--as-needed", get_prebuilt_path("libold.so")),
    "ignored archive": RUNTIME
    + HOST
    + import_library("old", "STATIC", "libold_static.a")
    + "cuda_arch_auto_target(old IGNORE)\n"
    + link_libraries("old"),
    "ignored shared library": HOST
    + import_library("old", "SHARED", "libold.so")
    + "cuda_arch_auto_target(old IGNORE)\n"
    + link_libraries(get_prebuilt_path("libold.so")),
    "ignored interface": HOST
    + f"add_library(i INTERFACE IMPORTED)\ntarget_link_libraries(i INTERFACE {get_prebuilt_path('libold.so')})\ncuda_arch_auto_target(i IGNORE)\n"
    + link_libraries("i"),
    "ignored by its parent, through an alias": "add_subdirectory(sub)\n"
    + pin_architectures("lib", "90")
    + "cuda_arch_auto_target(lib IGNORE)\n"
    + HOST
    + link_libraries("sub::lib"),
    "ignored objects in a static library": "add_library(o OBJECT lib.cu)\n"
    + pin_architectures("o", "90")
    + "cuda_arch_auto_target(o IGNORE)\nadd_library(s STATIC $<TARGET_OBJECTS:o>)\n"
    + HOST
    + link_libraries("s"),
    "excluded library under a false condition": "add_library(h STATIC EXCLUDE_FROM_ALL lib.cu)\n"
    + pin_architectures("h", "90a")
    + APP
    + link_libraries("$<$<BOOL:OFF>:h>"),
    "flag from a subdirectory's imported target": "add_subdirectory(flags)\n",
    "source without kernels": "add_executable(app $<1:none.cu>)\ntarget_compile_options(app PRIVATE -Xfatbin=-compress-all)\n"
    + pin_architectures("app", "90-real"),
    "variants as data": AS_DATA.replace("sm_90", "sm_86")
    + "add_executable(app main.cu ${CMAKE_BINARY_DIR}/data.cpp)\n",
    "NVIDIA's libraries": "find_package(CUDAToolkit)\n"
    + APP
    + link_libraries("-Wl,--no-as-needed", "CUDA::cublas", "CUDA::cufft", "CUDA::cusolver", "CUDA::nvrtc"),
    "cyclic dependencies": LIB
    + "add_library(b host.cpp)\ntarget_link_libraries(lib b)\ntarget_link_libraries(b lib)\n"
    + APP
    + link_libraries("b"),
    "exported": LIB + "install(TARGETS lib EXPORT e)\ninstall(EXPORT e DESTINATION cmake)\n",
    "a guarded add_subdirectory(.)": "add_executable(app${number} main.cu)\nif(NOT number)\nset(number 2)\nadd_subdirectory(. fast)\nendif()\n",
}


@pytest.mark.parametrize("body", make_params(COMPATIBLE_BUILDS))
def test_link_check_passes_compatible_build_silently(prebuilt, body):
    prebuilt.write_file("none.cu", "int main() {}\n")
    prebuilt.write_file("sub/CMakeLists.txt", "add_library(lib STATIC ../lib.cu)\nadd_library(sub::lib ALIAS lib)\n")
    flag = "add_library(i INTERFACE IMPORTED)\nset_property(TARGET i PROPERTY INTERFACE_COMPILE_OPTIONS -arch=sm_86)\n"
    prebuilt.write_file(
        "flags/CMakeLists.txt", flag + "add_executable(app ../main.cu)\n" + PIN_SM_90 + link_libraries("i")
    )
    prebuilt.write_default_cmakelists(body).configure(NO_LINKER_DEPENDENCIES, env=make_gpu_env(RTX_3080), timeout=120)
    prebuilt.assert_builds_silently()
    assert_output_contains(prebuilt.build(), "no work to do")


@pytest.mark.parametrize(
    ("version", "generator"),
    [("3.20", "Ninja"), ("3.20", "Unix Makefiles"), ("default", "Unix Makefiles"), ("default", "Ninja Multi-Config")],
)
def test_link_check_runs_for_excluded_target_with_each_generator(prebuilt, version, generator):
    prebuilt.cmake = find_cmake(version)
    prebuilt.generator = generator
    prebuilt.write_file(
        "sub/CMakeLists.txt",
        "add_executable(app EXCLUDE_FROM_ALL ../host.cpp)\n" + link_libraries(get_prebuilt_path("libgood.so")),
    )
    prebuilt.write_cmakelists(INSTALLED, PROJECT, "add_subdirectory(sub)\n")
    prebuilt.configure(NO_LINKER_DEPENDENCIES, env=make_gpu_env(RTX_3080))
    prebuilt.assert_builds_silently("--target", "app")
    assert "Linking" not in prebuilt.build("--target", "app").text
    # The GPU change recompiles nothing, but must still repeat the link check.
    prebuilt.configure(env=make_gpu_env(RTX_5090))
    assert_output_contains(
        prebuilt.assert_link_check_fails("--target", "app"), "libgood.so cannot run on GeForce RTX 5090"
    )
    prebuilt.configure("-DAUTO_ARCH_CHECK=OFF", env=make_gpu_env(RTX_5090))
    prebuilt.assert_builds_silently("--target", "app")


def test_link_check_repeats_when_library_changes(prebuilt):
    prebuilt.write_default_cmakelists(HOST, link_libraries(get_prebuilt_path("libgood.so"))).configure(
        env=make_gpu_env(RTX_3080)
    )
    prebuilt.assert_builds_silently()
    link_with_host_compiler(prebuilt.source / "pre/libgood.so", compile_kernel("90-real", "lib"))
    assert_output_contains(prebuilt.assert_link_check_fails(), "libgood.so")


def test_link_check_warns_for_incomplete_preset_or_missing_ptx(prebuilt):
    prebuilt.write_default_cmakelists(
        HOST,
        link_libraries(get_prebuilt_path("libgood.so")),
        "add_library(local $<1:lib.cu>)\n",
        pin_architectures("local", "86-real"),
        TESTS,
    )
    prebuilt.configure()
    assert_output_contains(
        prebuilt.build(),
        "warning: liblocal.a: lib.cu",
        "has no image for 7.5, 8.0, 9.0",
        "libgood.so cannot run on 7.5",
    )
    assert prebuilt.run_ctest("-R", "images").outcomes == {"images.app": "Passed", "images.local": "Failed"}
    prebuilt.configure(env=make_gpu_env(RTX_3080))
    assert_output_contains(prebuilt.build(), "warning: liblocal.a", "lacks the planned PTX")


def test_link_check_evaluates_against_user_list(prebuilt):
    prebuilt.write_default_cmakelists(HOST, link_libraries(get_prebuilt_path("libold.so")))
    prebuilt.configure("-DCMAKE_CUDA_ARCHITECTURES=90-real", env=make_gpu_env(RTX_3080), expect_warning=True)
    prebuilt.assert_builds_silently()
    prebuilt.configure("-DCMAKE_CUDA_ARCHITECTURES=80;90", env=make_gpu_env(H100))
    assert_output_contains(prebuilt.assert_link_check_fails(), "libold.so cannot run on 8.0")


def test_dependency_of_restricted_library_inherits_restriction(prebuilt):
    restricted = f"add_library(h STATIC host.cpp)\ncuda_arch_auto_target(h MINIMUM 9.0)\ntarget_link_libraries(h {get_prebuilt_path('libold.so')})\n"
    prebuilt.write_default_cmakelists(
        restricted, "add_executable(app)\ntarget_sources(app PRIVATE host.cpp)\n", link_libraries("h")
    )
    prebuilt.configure(env=make_gpu_env(A100, H100))
    prebuilt.assert_builds_silently()
    prebuilt.configure(env=make_gpu_env(A100, H100, RTX_5090))
    assert "A100" not in prebuilt.assert_link_check_fails().text


def test_link_check_fails_when_device_link_drops_restricted_library(project):
    separable = "set_target_properties(lib app PROPERTIES CUDA_SEPARABLE_COMPILATION ON)\n"
    project.write_default_cmakelists(
        LIB,
        "cuda_arch_auto_target(lib ONLY 86)\nadd_executable(app uses_lib.cu)\n",
        link_libraries("lib"),
        separable,
        pin_architectures("app", "80"),
    )
    project.configure(env=make_gpu_env(RTX_3080))
    assert_output_contains(
        project.build(status="nonzero"), "lib.cu", "was omitted from the device link for GeForce RTX 3080"
    )


def test_link_check_runs_without_cuda_language(prebuilt):
    prebuilt.write_cmakelists(
        "project(p CXX)\n", INSTALLED, HOST, link_libraries(get_prebuilt_path("libgood.so")), TESTS
    )
    assert_output_contains(prebuilt.configure(env=make_gpu_env(T4)), "must support Tesla T4")
    assert_output_contains(prebuilt.assert_link_check_fails(), "libgood.so cannot run on Tesla T4")
    prebuilt.configure(env=make_gpu_env(RTX_3080, driver="12.4"))
    assert_output_contains(prebuilt.assert_link_check_fails(), "error 35")
    prebuilt.configure(env=make_gpu_env(RTX_3080))
    prebuilt.assert_builds_silently()
    assert prebuilt.run_ctest(env=make_gpu_env(RTX_3080)).outcomes == {
        "images.app": "Passed",
        "launch": "Skipped",
        "launch_ptx": "Skipped",
    }


def test_link_check_covers_directories_processed_before_cuda_or_include(prebuilt):
    prebuilt.write_file(
        "early/CMakeLists.txt", "add_executable(app ../host.cpp)\n" + link_libraries(get_prebuilt_path("libold.so"))
    )
    prebuilt.write_file("gpu/CMakeLists.txt", "enable_language(CUDA)\nadd_library(lib ../lib.cu)\n")
    prebuilt.write_cmakelists("project(p CXX)\n", INSTALLED, "add_subdirectory(early)\nadd_subdirectory(gpu)\n")
    prebuilt.configure(env=make_gpu_env(RTX_3080))
    assert_output_contains(prebuilt.assert_link_check_fails(), "early/app")
    unreadable = "target_compile_options(app PRIVATE $<TARGET_PROPERTY:app,NONE>)\n"
    prebuilt.write_file("early/CMakeLists.txt", "add_executable(app ../main.cu)\n" + PIN_SM_90 + unreadable)
    prebuilt.write_cmakelists(PROJECT, "add_subdirectory(early)\n", INSTALLED).configure(env=make_gpu_env(RTX_3080))
    assert_output_contains(prebuilt.assert_link_check_fails(), "early/app: main.cu")


def test_link_check_covers_find_cuda_targets(project):
    body = "find_package(CUDA REQUIRED)\nset(CUDA_NVCC_FLAGS -arch=sm_90)\ncuda_add_executable(app main.cu)\n"
    project.write_cmakelists("project(p CXX)\n", INSTALLED, body)
    project.configure(*get_find_cuda_options(), env=make_gpu_env(RTX_3080))
    assert_output_contains(project.assert_link_check_fails(), "main.cu", "has no image for GeForce RTX 3080")


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
@pytest.mark.parametrize("kind,incompatible_list", [("PTX", "90-virtual"), ("CUBIN", "90-real"), ("FATBIN", "90")])
def test_link_check_covers_standalone_image_files(project, generator, kind, incompatible_list):
    project.generator = generator
    project.write_default_cmakelists("add_subdirectory(sub)\n")
    cmakelists = "add_library(kernels OBJECT $<$<BOOL:1>:${CMAKE_SOURCE_DIR}/lib.cu>)\n"
    cmakelists += f"set_property(TARGET kernels PROPERTY CUDA_{kind}_COMPILATION ON)\n"
    project.write_file("sub/CMakeLists.txt", cmakelists + pin_architectures("kernels", incompatible_list))
    project.configure(env=make_gpu_env(RTX_3080))
    assert_output_contains(project.assert_link_check_fails(), "lib_kernel", "has no image for")
    project.write_file("sub/CMakeLists.txt", cmakelists)
    project.configure(env=make_gpu_env(RTX_3080))
    project.assert_builds_silently()
    assert "Checking" not in project.build().text
