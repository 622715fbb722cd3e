"""CudaArchAutoInject.cmake, on unmodified projects."""

from support.project import APP, INJECT, PROJECT, get_find_cuda_options
from support.tools import RTX_3080, assert_output_contains, get_built_targets, make_gpu_env, parse_targets

PLAN = parse_targets("86-real;86-virtual")
SM_70 = "-gencode arch=compute_70,code=sm_70"


def test_injection_replaces_every_form_of_hard_coded_architecture(project):
    project.write_file(
        "sub/CMakeLists.txt", f'set(CMAKE_CUDA_FLAGS "${{CMAKE_CUDA_FLAGS}} {SM_70}")\nadd_library(inner ../kept.cu)\n'
    )
    project.write_file("kept.cu", "#ifndef KEPT\n#error a flag was lost\n#endif\n__global__ void k() {}\n")
    project.write_file("source.cu", "__global__ void s() {}\n")
    project.write_cmakelists(
        PROJECT,
        f"""
        set(CMAKE_CUDA_ARCHITECTURES 70)
        string(APPEND CMAKE_CUDA_FLAGS " -arch=sm_60 -DKEPT")
        add_library(variable lib.cu)
        add_library(property lib.cu)
        set_property(TARGET property PROPERTY CUDA_ARCHITECTURES native)
        add_library(flags INTERFACE)
        target_compile_options(flags INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-arch=sm_52>)
        add_library(options source.cu)
        target_compile_options(options PRIVATE "SHELL:{SM_70}" -O2)
        set_property(SOURCE source.cu PROPERTY COMPILE_FLAGS "{SM_70}")
        target_link_libraries(options flags)
        add_library(hopper lib.cu)
        set_property(TARGET hopper PROPERTY CUDA_ARCHITECTURES 90a-real)
        add_subdirectory(sub)
        add_executable(test main.cu)
        """,
    )
    result = project.configure(INJECT, env=make_gpu_env(RTX_3080))
    assert_output_contains(
        result,
        "replaced CUDA_ARCHITECTURES of variable: 70",
        "of property: native",
        "CMAKE_CUDA_FLAGS in sub:",
        "preserved the architecture-specific list of hopper",
    )
    project.build()
    for name in ["libvariable.a", "libproperty.a", "liboptions.a", "sub/libinner.a", "test"]:
        assert get_built_targets(project.binary / name) == PLAN, name
    assert get_built_targets(project.binary / "libhopper.a") == {"90a-real"}


def test_injection_replaces_unsupported_list_before_compiler_detection(project):
    project.write_cmakelists(
        f'project(p CXX)\nset(CMAKE_CUDA_ARCHITECTURES 35)\nset(CMAKE_CUDA_FLAGS "{SM_70}")\nenable_language(CUDA)\n',
        APP,
    )
    project.configure(INJECT, env=make_gpu_env(RTX_3080))
    project.build()
    assert get_built_targets(project.binary / "app") == PLAN


def test_injection_supports_project_older_than_cuda_architectures(project):
    project.write_file(
        "CMakeLists.txt", f'cmake_minimum_required(VERSION 3.10)\n{PROJECT}set(CMAKE_CUDA_FLAGS "{SM_70}")\n{APP}'
    )
    project.configure(INJECT, env=make_gpu_env(RTX_3080))
    project.build()
    assert get_built_targets(project.binary / "app") == PLAN


def test_forced_cache_list_is_not_treated_as_user_list(project):
    project.write_file(
        "gpus.cmake",
        'set(project_list 70)\nset(CMAKE_CUDA_ARCHITECTURES ${project_list} CACHE STRING "Our GPUs" FORCE)\n',
    )
    project.write_cmakelists(PROJECT, "include(gpus.cmake)\n", APP)
    for _ in range(3):
        project.configure(INJECT, env=make_gpu_env(RTX_3080))
        assert parse_targets(project.read_plan()) == PLAN
    project.build()
    assert get_built_targets(project.binary / "app") == PLAN


def test_injection_works_before_project_call(project):
    project.write_cmakelists("set(CMAKE_CUDA_ARCHITECTURES 35)\n", PROJECT, APP)
    project.configure(INJECT.replace("INCLUDE", "INCLUDE_BEFORE"), env=make_gpu_env(RTX_3080))
    project.build()
    assert get_built_targets(project.binary / "app") == PLAN


def test_injection_replaces_find_cuda_flags(project):
    project.write_cmakelists(
        f"""
        project(p CXX)
        find_package(CUDA REQUIRED)
        list(APPEND CUDA_NVCC_FLAGS -gencode arch=compute_75,code=sm_75)
        cuda_add_executable(app main.cu)
        cuda_add_library(lib STATIC lib.cu OPTIONS {SM_70})
        cuda_compile_ptx(ptx lib.cu)
        add_custom_target(ptx ALL DEPENDS ${{ptx}})
        """
    )
    result = project.configure(INJECT, *get_find_cuda_options(), env=make_gpu_env(RTX_3080))
    assert_output_contains(result, "replaced CUDA_NVCC_FLAGS: -gencode arch=compute_75,code=sm_75")
    project.build()
    assert (get_built_targets(project.binary / "app"), get_built_targets(project.binary / "liblib.a")) == (PLAN, PLAN)
    assert ".target sm_86" in next(project.binary.rglob("*.ptx")).read_text()


def test_injection_ignores_project_without_cuda(project):
    project.write_file("main.c", "int main(void) { return 0; }\n")
    result = project.write_cmakelists("project(p C)\nadd_executable(test main.c)\n").configure(INJECT)
    assert "CudaArchAuto" not in result.text
    project.build()
