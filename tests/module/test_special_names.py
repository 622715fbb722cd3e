"""Project names and paths that could collide with the module's variables or with CMake syntax."""

import re
import shutil

import pytest

from support.project import APP, INJECT, INSTALLED, LIB, PROJECT, TESTS, Project, pin_architectures
from support.tools import (
    RTX_3080,
    SOURCE,
    assert_output_contains,
    find_cmake,
    get_built_targets,
    make_gpu_env,
    parse_targets,
)

MODULE = [*SOURCE.glob("cmake/**/*.cmake")]


@pytest.mark.parametrize("junk", ["junk", "OFF"])
def test_cache_variables_do_not_shadow_module_variables(project, junk):
    code = re.sub(r"(?m)#.*", "", "".join(path.read_text() for path in MODULE))
    identifiers = {
        identifier for identifier in re.findall(r"\b[a-z][a-z0-9_]*\b", code) if "cuda_arch" not in identifier
    }
    project.write_file(
        "junk.cmake", "".join(f'set({identifier} {junk} CACHE STRING "")\n' for identifier in sorted(identifiers))
    )
    restricted = (
        LIB + "cuda_arch_auto_target(lib MINIMUM 8.0)\nadd_library(other lib.cu)\n" + pin_architectures("other", "80")
    )
    project.write_cmakelists(
        PROJECT, "include(junk.cmake)\n", f'include("{SOURCE}/cmake/CudaArchAuto.cmake")\n', APP, restricted, TESTS
    )
    project.configure(env=make_gpu_env(RTX_3080))
    project.assert_builds_silently()
    assert get_built_targets(project.binary / "app") == parse_targets("86-real;86-virtual")
    assert project.run_ctest("-R", "images").outcomes == {
        f"images.{name}": "Passed" for name in ["app", "lib", "other"]
    }


@pytest.mark.parametrize(
    ("source", "module", "binary"),
    [("a#b", "a#b/m", "a#b/out"), ("a[b", "a[b/m", "out"), ("a", "m[1", "out"), ("a]b'é", "m (1) [x]", "o&u")],
)
def test_paths_with_special_characters_are_supported(tmp_path, source, module, binary):
    project = Project(tmp_path / source)
    project.binary = tmp_path / binary
    project.shares_toolchain_cache = False
    for name in ["cmake", "probe", "verify"]:
        shutil.copytree(SOURCE / name, tmp_path / module / name)
    project.write_file(
        "sub/CMakeLists.txt", "add_library(lib EXCLUDE_FROM_ALL ../lib.cu)\n" + pin_architectures("lib", "90")
    )
    project.write_cmakelists(
        PROJECT, f'include("{tmp_path / module}/cmake/CudaArchAuto.cmake")\n', APP, "add_subdirectory(sub)\n", TESTS
    )
    project.configure(env=make_gpu_env(RTX_3080))
    project.assert_builds_silently()
    assert not re.search("CudaArchAuto|cuda.arch", project.build().text)
    assert project.run_ctest("-R", "images").outcomes == {"images.app": "Passed"}
    assert_output_contains(project.assert_link_check_fails("--target", "lib"), "GeForce RTX 3080")


@pytest.mark.parametrize("version", ["3.20", "default", "4.5"])
@pytest.mark.parametrize("options", [[], [INJECT]], ids=["included", "injected"])
def test_backslashes_in_variables_are_not_reparsed(project, version, options):
    project.cmake = find_cmake(version)
    names = ["CMAKE_FOLDER", "CMAKE_VS_GLOBALS", "arch_name", "arch_bin"]
    body = "".join(f'set({name} "libs\\\\gpu=1")\n' for name in names) + APP + "find_package(Torch QUIET)\n"
    body += 'set(real "${CMAKE_CUDA_COMPILER}")\nset(CMAKE_CUDA_COMPILER "C:\\\\cuda")\nset(CMAKE_CUDA_COMPILER "${real}")\n'
    project.write_cmakelists("" if options else INSTALLED, PROJECT, body)
    project.configure(r"-DTorch_DIR=C:\libtorch\share", *options, env=make_gpu_env(RTX_3080))
    assert project.read_plan() == "86-real;86-virtual"


def test_state_file_lists_every_global():
    listed = (SOURCE / "cmake/detail/state.cmake").read_text().partition("\n\n")[0]
    code = "".join(path.read_text() for path in MODULE)
    used = re.findall(r'_cuda_arch_auto_(?:set|append)_global\("?([a-z_]+)', code)
    used += re.findall(r"_cuda_arch_auto_increment_global\(\w+ ([a-z_]+)", code)
    used += re.findall(r"PROPERTY\s+_cuda_arch_auto_([a-z_]+)", code)
    used += re.findall(r"_CUDA_ARCH_AUTO_[A-Z_]+", code)
    prefixes = tuple(re.findall(r"(\w+)\*", listed))
    assert len(used) > 50
    assert {name for name in used if not name.startswith(prefixes) and not re.search(rf"\b{name}\b", listed)} == set()
