"""Projects that read the plan as data, or define a custom architecture variable."""

import pytest

from support.project import APP, INJECT, LIB, PROJECT, TESTS, get_find_cuda_options, make_kernel_source, make_params
from support.tools import (
    A100,
    H100,
    RTX_3080,
    RTX_5090,
    SOURCE,
    T4,
    assert_output_contains,
    get_built_targets,
    make_gpu_env,
    parse_targets,
    run_cuda_arch,
)

PRINT_RESULTS = 'message(STATUS "<${CMAKE_CUDA_ARCHITECTURES}|${AUTO_ARCH_CAPABILITIES}|${AUTO_ARCH_LOWEST}|${AUTO_ARCH_HIGHEST}>")\n'
NEEDS_120A = (
    "#if __CUDA_ARCH__ >= 1200 && !defined(__CUDA_ARCH_FEAT_SM120_ALL)\n#error plain 120\n#endif\n"
    + make_kernel_source("lib")
)


def test_result_variables_list_compute_capabilities(project):
    project.write_default_cmakelists(PRINT_RESULTS, APP)
    assert_output_contains(project.configure(env=make_gpu_env(T4, RTX_3080)), "<75;86|75;86|75|86>")
    assert project.read_plan() == "75-real;75-virtual;86-real;86-virtual"
    assert_output_contains(project.configure("-DAUTO_ARCH_GPUS=A100,90a"), "<80-real;90a-real;90-virtual|80;90|80|90>")
    assert_output_contains(
        project.configure("-UAUTO_ARCH_GPUS", "-DCMAKE_CUDA_ARCHITECTURES=all-major"), "|75;80;90;100;110;120|75|120>"
    )


def test_target_maximum_and_features_restrict_plan(project):
    project.write_file("new.cu", NEEDS_120A)
    restricted = "cuda_arch_auto_target(lib MAXIMUM 8.6)\ncuda_arch_auto_target(new MINIMUM 9.0 FEATURES 120a 121a)\n"
    project.write_default_cmakelists(LIB, "add_library(new new.cu)\n", restricted).configure(
        "-DAUTO_ARCH_GPUS=A100,H100,RTX 5090"
    )
    project.assert_builds_silently()
    assert get_built_targets(project.binary / "liblib.a") == parse_targets("80-real;80-virtual")
    assert get_built_targets(project.binary / "libnew.a") == parse_targets("90-real;90-virtual;120a-real")
    assert_output_contains(
        project.write_default_cmakelists(
            LIB, "cuda_arch_auto_target(lib MINIMUM 90 MAXIMUM 80)\n"
        ).assert_configure_fails(),
        "is below MINIMUM",
    )
    assert_output_contains(
        project.write_default_cmakelists(LIB, "cuda_arch_auto_target(lib MAXIMUM new)\n").assert_configure_fails(),
        'MAXIMUM "new"',
        "The form is",
    )


def read_documented_settings(name):
    """Returns the settings that docs/migrating.md documents for project `name`, as environment variables."""
    block = (SOURCE / "docs/migrating.md").read_text().split(f"# {name}\n")[1].split("\n\n")[0].split("```")[0]
    return dict(line.removeprefix("set(").removesuffix('")').split(' "') for line in block.splitlines())


DOCUMENTED_LISTS = {
    "ggml on 12.4": (
        "ggml",
        "12.4",
        "50-virtual;61-virtual;70-virtual;75-virtual;80-virtual;86-real;89-real;90-virtual",
    ),
    "ggml on 13.0": ("ggml", "13.0", "75-virtual;80-virtual;86-real;89-real;90-virtual;120a-real;121a-real"),
    "rapids on 12.4": ("rapids-cmake", "12.4", "70-real;75-real;80-real;86-real;90a-real;90-virtual"),
    "rapids on 12.8": (
        "rapids-cmake",
        "12.8",
        "70-real;75-real;80-real;86-real;90a-real;100-real;120-real;120a-real;120-virtual",
    ),
    "rapids on 13.0": (
        "rapids-cmake",
        "13.0",
        "75-real;80-real;86-real;90a-real;100f-real;120-real;120a-real;120-virtual",
    ),
}


@pytest.mark.parametrize(("name", "toolkit", "expected"), make_params(DOCUMENTED_LISTS))
def test_documented_settings_reproduce_project_lists(name, toolkit, expected):
    result = run_cuda_arch("plan", "--toolkit", toolkit, "--platform", "x86_64", env=read_documented_settings(name))
    assert result.stdout.strip() == expected


def test_optional_items_are_dropped_when_unsupported(project):
    result = project.write_default_cmakelists(APP).configure("-DAUTO_ARCH_GPUS=70?;Pascal?;V100 ?;80 86? 130?")
    assert_output_contains(result, "Omitted compute capability 7.0: CUDA 13.0 has no target sm_70", "Omitted V100")
    assert project.read_plan() == "80-real;86-real;86-virtual"
    assert_output_contains(project.configure("-DAUTO_ARCH_GPUS=T4?,A100", "-DAUTO_ARCH_MINIMUM=80"), "minimum is 8.0")
    assert_output_contains(project.assert_configure_fails("-DAUTO_ARCH_GPUS=70?"), "No GPU in the list is supported")
    assert_output_contains(project.assert_configure_fails("-DAUTO_ARCH_GPUS=70?;70;80"), "cannot build for")
    assert_output_contains(project.assert_configure_fails("-DAUTO_ARCH_GPUS=91?;80"), "not a known compute capability")


@pytest.mark.parametrize("mode", ["ON", "size"])
def test_compression_reduces_fatbin_size(project, mode):
    template = "template <int N> __global__ void k(float* p) { for (int i = 0; i < N; ++i) p[i] = p[i + 1] * N; }\n"
    project.write_file(
        "lib.cu", template + "".join(f"template __global__ void k<{n}>(float*);\n" for n in range(1, 33))
    )
    project.write_default_cmakelists(LIB, APP, TESTS).configure("-DAUTO_ARCH_GPUS=T4,A100,H100")

    def measure_fatbin_size():
        project.assert_builds_silently()
        data = (project.binary / "liblib.a").read_bytes()
        start = data.index(b"\x50\xed\x55\xba\x01\x00\x10\x00")
        return int.from_bytes(data[start + 8 : start + 16], "little")

    uncompressed_size = measure_fatbin_size()
    project.configure(f"-DAUTO_ARCH_COMPRESS={mode}")
    assert measure_fatbin_size() * 4 <= uncompressed_size
    assert set(project.run_ctest("-R", "images").outcomes.values()) == {"Passed"}


def test_scikit_build_reports_non_portable_plan(project):
    project.write_default_cmakelists(APP)
    assert_output_contains(
        project.configure("-DSKBUILD=2", env=make_gpu_env(T4)),
        "This wheel is for this machine's GPUs only",
        "AUTO_ARCH_GPUS=portable",
    )
    assert "wheel" not in project.configure("-DAUTO_ARCH_GPUS=T4").stdout.replace(str(project.source), "")


def test_unrepresentable_torch_list_fails_only_when_read(project):
    project.toolkit = "12.9"
    thor = ["-DAUTO_ARCH_GPUS=Jetson AGX Thor", "-DAUTO_ARCH_DRIVER=12.8"]
    project.write_default_cmakelists(APP).configure(*thor, expect_warning=None)
    assert_output_contains(
        project.write_default_cmakelists('set(list "${AUTO_ARCH_TORCH_LIST}")\n').assert_configure_fails(),
        "No valid TORCH_CUDA_ARCH_LIST supports",
    )


def make_project_with_variable(name, variable, default):
    """Returns the CMake code of a project that takes its architectures from the cache entry `variable`."""
    return f"""
        project({name} CXX)
        set({variable} "{default}" CACHE STRING "Our GPUs")
        set(project_list ${{{variable}}})
        enable_language(CUDA)
        message(STATUS "<${{project_list}}>")
        add_library(lib lib.cu)
        set_property(TARGET lib PROPERTY CUDA_ARCHITECTURES ${{project_list}})
    """


PROJECT_VARIABLES = {
    "numbers": ("bitsandbytes", "COMPUTE_CAPABILITY", "<80;86>"),
    "cmake": ("Gromacs", "GMX_CUDA_ARCHITECTURES", "<80-real;86>"),
    "another project's name": ("other", "COMPUTE_CAPABILITY", "<75;90>"),
}


@pytest.mark.parametrize(("name", "variable", "expected"), make_params(PROJECT_VARIABLES))
def test_injection_sets_project_variable_to_plan(project, name, variable, expected):
    project.write_cmakelists(make_project_with_variable(name, variable, "75;90"))
    for _ in range(2):
        assert_output_contains(project.configure(INJECT, env=make_gpu_env(A100, RTX_3080)), expected)
    project.assert_builds_silently()
    assert get_built_targets(project.binary / "liblib.a") == parse_targets("80-real;86-real;86-virtual")


def test_user_value_of_project_variable_overrides_plan(project):
    project.write_cmakelists(make_project_with_variable("CUTLASS", "CUTLASS_NVCC_ARCHS", "75;90"))
    assert_output_contains(project.configure(INJECT, env=make_gpu_env(T4)), "<75>")
    assert_output_contains(project.configure(env=make_gpu_env(H100)), "<90>")
    assert_output_contains(
        project.configure("-DCUTLASS_NVCC_ARCHS=90", env=make_gpu_env(H100)), "kept from CUTLASS_NVCC_ARCHS"
    )
    assert_output_contains(project.configure(env=make_gpu_env(RTX_5090)), "<90>")
    assert_output_contains(
        project.assert_configure_fails("-DCUTLASS_NVCC_ARCHS=90a", env=make_gpu_env(RTX_3080)),
        "Nothing in this build would run on GeForce RTX 3080",
    )
    assert_output_contains(project.configure("-UCUTLASS_NVCC_ARCHS", env=make_gpu_env(RTX_3080)), "<86>")


def test_injection_sets_kokkos_architecture_option(project):
    project.write_cmakelists("""
        project(Kokkos CXX)
        option(Kokkos_ENABLE_CUDA "" OFF)
        add_library(lib host.cpp)
        if(Kokkos_ENABLE_CUDA)
          foreach(name ZEN2 AMPERE86 HOPPER90)
            option(Kokkos_ARCH_${name} "" OFF)
            if(Kokkos_ARCH_${name})
              string(APPEND chosen " ${name}")
            endif()
          endforeach()
          message(STATUS "<${chosen}>")
          target_compile_options(lib PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-arch=sm_86>)
        endif()
    """)
    assert "CudaArchAuto" not in project.configure(INJECT).text
    assert_output_contains(
        project.configure("-DKokkos_ENABLE_CUDA=ON", "-DKokkos_ARCH_ZEN2=ON", env=make_gpu_env(RTX_3080)),
        "< ZEN2 AMPERE86>",
    )
    assert "-arch=sm_86" in (project.binary / "build.ninja").read_text()
    assert_output_contains(project.configure(env=make_gpu_env(H100)), "< ZEN2 HOPPER90>")
    assert_output_contains(
        project.assert_configure_fails(env=make_gpu_env(H100, T4)), "Kokkos builds for one architecture"
    )
    assert_output_contains(
        project.configure("-DKokkos_ARCH_AMPERE86=ON", env=make_gpu_env(RTX_3080)),
        "< ZEN2 AMPERE86>",
        "kept from Kokkos_ARCH_*",
    )


REWRITES_120 = 'list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^120(.*)$" "120a\\\\1")\n'


@pytest.mark.parametrize(
    ("gpus", "expected"),
    make_params(
        {
            "alone": ("RTX 5090", "120a-real;120a-virtual"),
            "beside another": ("H100,RTX 5090", "90-real;90-virtual;120a-real;120a-virtual"),
        }
    ),
)
def test_injection_preserves_suffix_added_by_project(project, gpus, expected):
    project.write_file("lib.cu", NEEDS_120A)
    project.write_cmakelists(PROJECT, REWRITES_120, LIB).configure(INJECT, f"-DAUTO_ARCH_GPUS={gpus}")
    project.assert_builds_silently()
    assert get_built_targets(project.binary / "liblib.a") == parse_targets(expected)


def test_architecture_specific_only_build_must_support_planned_gpu(project):
    project.write_cmakelists(PROJECT, "set(CMAKE_CUDA_ARCHITECTURES 90a)\n", LIB).configure(
        INJECT, env=make_gpu_env(H100)
    )
    assert_output_contains(
        project.assert_configure_fails(env=make_gpu_env(RTX_3080)),
        "Nothing in this build would run on GeForce RTX 3080",
    )


@pytest.mark.parametrize("project_list", ["70;90", "80"])
def test_values_derived_from_hard_coded_list_follow_plan(project, project_list):
    project.write_cmakelists(
        PROJECT,
        f"""
        set(CMAKE_CUDA_ARCHITECTURES {project_list})
        add_library(lib lib.cu)
        while(CMAKE_CUDA_ARCHITECTURES)
          list(POP_FRONT CMAKE_CUDA_ARCHITECTURES arch)
          string(APPEND flags " sm_${{arch}}")
        endwhile()
        message(STATUS "<${{flags}}>")
        """,
    )
    assert_output_contains(
        project.configure(INJECT, "-DAUTO_ARCH_GPUS=T4,A100,A10", timeout=60), "< sm_75 sm_80 sm_86>"
    )


@pytest.mark.parametrize(
    "options", make_params({"by default": [], "by its keyword": ["-DCMAKE_CUDA_ARCHITECTURES=NATIVE"]})
)
def test_cached_project_list_is_stable_across_configures(project, options):
    project.write_cmakelists("""
        if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES OR CMAKE_CUDA_ARCHITECTURES STREQUAL "NATIVE")
          set(CMAKE_CUDA_ARCHITECTURES OFF)
          set(project_list 75-real 90a-real 120)
        endif()
        project(p CXX CUDA)
        if(project_list)
          set(CMAKE_CUDA_ARCHITECTURES ${project_list})
          set(CMAKE_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CACHE STRING "CUDA architectures")
        endif()
        add_library(lib lib.cu)
    """)
    project.configure(INJECT, *options, env=make_gpu_env(RTX_3080))
    project.assert_builds_silently()
    assert get_built_targets(project.binary / "liblib.a") == parse_targets("86-real;86-virtual;90a-real")
    project.configure(env=make_gpu_env(RTX_3080))
    assert_output_contains(project.build(), "no work to do")


def test_injection_supports_find_cuda_compile_and_select_functions(project):
    project.write_cmakelists("""
        project(p CXX)
        find_package(CUDA REQUIRED)
        cuda_select_nvcc_arch_flags(flags 8.6 12.0+PTX)
        message(STATUS "<${flags_readable}>")
        set(CUDA_NVCC_FLAGS -arch=sm_52)
        foreach(kind fatbin cubin ptx)
          cmake_language(CALL cuda_compile_${kind} outputs lib.cu OPTIONS -gencode arch=compute_90,code=sm_90)
          add_custom_target(${kind} ALL DEPENDS ${outputs})
        endforeach()
    """)
    result = project.configure(INJECT, *get_find_cuda_options(), env=make_gpu_env(A100, RTX_3080))
    assert_output_contains(result, "<sm_86 sm_120 compute_120>")
    project.build()
    assert get_built_targets(next(project.binary.rglob("*.fatbin"))) == parse_targets("80-real;86-real;86-virtual")
    assert_output_contains(run_cuda_arch("list", next(project.binary.rglob("*.cubin"))), "80-real")
    assert ".target sm_80" in next(project.binary.rglob("*.ptx")).read_text()
    assert_output_contains(
        project.assert_configure_fails(env=make_gpu_env(A100, H100)),
        "emits a cubin file, and no single architecture supports",
    )
