"""Shares compiler detection and object files between the test projects that use the default compilers.

Detection and compilation take most of a test's time, and give the same result in each of these projects.
"""

import os
import re
import shutil

from support.tools import BUILD, find_nvcc, require_tool, run_command

DIRECTORY = BUILD / "tests/toolchain-cache"
DEFAULT_PREAMBLE = re.compile(r"cmake_minimum_required\(VERSION 3\.20\)\s+project\(p (LANGUAGES )?CXX CUDA\)")
TOOLCHAIN_SETTING = re.compile(r"CUDA|CXX|TOOLCHAIN|CMAKE_SYSTEM|PATH|INCLUDE_BEFORE|TOP_LEVEL|preset|fresh")
# The entries that detection writes, besides the paths of tools.
DETECTED_ENTRIES = {"CMAKE_CUDA_ARCHITECTURES", "CMAKE_EXECUTABLE_FORMAT", "CMAKE_PLATFORM_INFO_INITIALIZED"}


def uses_default_compilers(project, options, env):
    settings = [*map(str, options), *(name for name in env or {} if name != "LD_LIBRARY_PATH")]
    return project.toolkit == "13.0" and not any(TOOLCHAIN_SETTING.search(setting) for setting in settings)


def detect_compilers():
    """Returns a build tree that has only detected the compilers, with their cache entries in initial-cache.cmake."""
    tree = DIRECTORY / "detected"
    if tree.exists():
        return tree
    staging = DIRECTORY / str(os.getpid())
    staging.mkdir(parents=True)
    (staging / "CMakeLists.txt").write_text("cmake_minimum_required(VERSION 3.20)\nproject(p CXX CUDA)\n")
    run_command("cmake", "-GNinja", f"-DCMAKE_CUDA_COMPILER={find_nvcc()}", ".", cwd=staging)
    entries = re.findall(r"^//(.*)\n(\w+):(\w+)=(.*)", (staging / "CMakeCache.txt").read_text(), re.M)
    (staging / "initial-cache.cmake").write_text(
        "".join(
            f'set({name} "{value}" CACHE {kind} [[{help_text}]])\n'
            for help_text, name, kind, value in entries
            if name in DETECTED_ENTRIES or (kind == "FILEPATH" and name != "CMAKE_MAKE_PROGRAM")
        )
    )
    try:
        staging.rename(tree)
    except OSError:  # A concurrent test was faster.
        shutil.rmtree(staging)
    return tree


def prepare_build_tree(project):
    """Returns the options for a first configure. A project with another CMake or preamble detects the compilers itself."""
    ccache = f"env;CCACHE_DIR={DIRECTORY}/objects;CCACHE_BASEDIR={os.path.commonpath([project.source, project.binary])};{require_tool('ccache')}"
    options = [f"-DCMAKE_CUDA_COMPILER_LAUNCHER={ccache}", f"-DAUTO_ARCH_HOST_CXX={ccache};{require_tool('c++')}"]
    if project.cmake != "cmake" or not DEFAULT_PREAMBLE.match((project.source / "CMakeLists.txt").read_text()):
        return options
    tree = detect_compilers()
    for file in tree.glob("CMakeFiles/[0-9]*/*.cmake"):
        copy = project.binary / file.relative_to(tree)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    return [*options, "-C", tree / "initial-cache.cmake"]
