"""Each method of installing or vendoring the module and the command, from outside the checkout."""

import shutil
import sys
import zipfile

import pytest

from support.inputs import build_library
from support.project import APP, INSTALLED, PROJECT, TESTS, get_find_cuda_options, make_params
from support.tools import (
    BUILD,
    GTX_1080_TI,
    OLDEST_GCC,
    PREFIX,
    RTX_3080,
    SOURCE,
    assert_output_contains,
    find_cmake,
    find_nvcc,
    get_built_targets,
    make_gpu_env,
    parse_targets,
    require_tool,
    run_command,
    slow,
)


@pytest.fixture
def clone(tmp_path):
    """A git repository with the working tree's files."""
    directory = tmp_path / "a clone"
    ignore_caches = shutil.ignore_patterns("__pycache__")
    ignore_at_top = shutil.ignore_patterns(".git", "build*", ".*_cache")
    shutil.copytree(
        SOURCE,
        directory,
        ignore=lambda path, names: (ignore_at_top if path == str(SOURCE) else ignore_caches)(path, names),
    )
    for command in [["init"], ["add", "."], ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-mt"]]:
        run_command("git", *command, cwd=directory)
    return directory


def assert_module_selects_plan(project, preamble, *options):
    project.write_cmakelists(PROJECT, preamble, "include(CudaArchAuto)\n", APP).configure(
        *options, env=make_gpu_env(RTX_3080)
    )
    assert project.read_plan() == "86-real;86-virtual"


def test_relocated_installation_uses_prebuilt_programs(project):
    project.write_cmakelists(PROJECT, "find_package(CudaArchAuto 0.1 REQUIRED)\ninclude(CudaArchAuto)\n", APP, TESTS)
    project.configure("-DAUTO_ARCH_HOST_CXX=false", env=make_gpu_env(RTX_3080))
    project.build()
    assert project.run_ctest("-R", "images").outcomes == {"images.app": "Passed"}
    assert_output_contains(
        project.write_cmakelists(PROJECT, "find_package(CudaArchAuto 9 REQUIRED)\n").assert_configure_fails(),
        "not accepted",
    )


def test_module_works_via_fetch_content_subdirectory_and_vendoring(project, clone):
    fetch = f'include(FetchContent)\nFetchContent_Declare(CudaArchAuto GIT_REPOSITORY "file://{clone}" GIT_TAG HEAD)\n'
    for name in ["cmake", "probe", "verify"]:
        shutil.copytree(clone / name, project.source / "third_party" / name)
    for preamble in [
        fetch + "FetchContent_MakeAvailable(CudaArchAuto)\n",
        f'add_subdirectory("{clone}" module)\n',
        'list(APPEND CMAKE_MODULE_PATH "${CMAKE_SOURCE_DIR}/third_party/cmake")\n',
    ]:
        assert_module_selects_plan(project, preamble)
        assert "cuda_arch" not in project.build("--target", "help").stdout.replace("cuda_arch_verify", "")
        assert "CLI11" not in (project.binary / "CMakeCache.txt").read_text()
    shutil.rmtree(project.source / "third_party/probe")
    assert_output_contains(project.assert_configure_fails(), "Copy cmake/, probe/ and verify/ into the same directory")


@pytest.mark.parametrize("version", ["3.20", "default"])
def test_sibling_projects_can_each_fetch_module(project, clone, version):
    project.cmake = find_cmake(version)
    fetch = f'include(FetchContent)\nFetchContent_Declare(CudaArchAuto GIT_REPOSITORY "file://{clone}" GIT_TAG HEAD)\n'
    for name in "ab":
        lines = f"project({name} CUDA)\n{fetch}FetchContent_MakeAvailable(CudaArchAuto)\ninclude(CudaArchAuto)\n"
        project.write_file(f"{name}/CMakeLists.txt", f"{lines}add_library({name} ../lib.cu)\n")
    project.write_cmakelists(
        "project(p CXX)\nset(CMAKE_MODULE_PATH project_modules)\nadd_subdirectory(a)\nadd_subdirectory(b)\n"
    )
    project.configure(env=make_gpu_env(RTX_3080))
    project.build()
    assert (
        get_built_targets(project.binary / "a/liba.a")
        == get_built_targets(project.binary / "b/libb.a")
        == parse_targets("86-real;86-virtual")
    )


def test_fleet_file_shared_by_two_directories_has_one_build_rule(project):
    project.write_file("gpus.csv", "T4\n")
    for name in "ab":
        fleet = 'set(AUTO_ARCH_GPUS "@${CMAKE_CURRENT_SOURCE_DIR}/../gpus.csv")\n'
        project.write_file(f"{name}/CMakeLists.txt", f"{fleet}{INSTALLED}add_library({name} ../lib.cu)\n")
    project.write_cmakelists("project(p CXX CUDA)\nadd_subdirectory(a)\nadd_subdirectory(b)\n").configure()
    project.build()
    assert get_built_targets(project.binary / "b/libb.a") == parse_targets("75-real;75-virtual")


def test_module_works_when_added_inside_function(project, clone):
    add = f'function(add)\nadd_subdirectory("{clone}" m)\nset(CudaArchAuto_SOURCE_DIR "{clone}" PARENT_SCOPE)\nendfunction()\nadd()\n'
    assert_module_selects_plan(project, add + 'list(APPEND CMAKE_MODULE_PATH "${CudaArchAuto_SOURCE_DIR}/cmake")\n')


@pytest.mark.parametrize(
    "preamble",
    make_params(
        {"include first": INSTALLED + "find_package(CUDA)\n", "find first": "find_package(CUDA)\n" + INSTALLED}
    ),
)
def test_find_cuda_project_receives_gencode_flags(project, preamble):
    body = "list(APPEND CUDA_NVCC_FLAGS ${AUTO_ARCH_GENCODE_FLAGS})\ncuda_add_executable(app main.cu)\n"
    project.toolkit = None
    project.write_cmakelists("project(p CXX)\n", preamble, body, TESTS)
    project.configure(*get_find_cuda_options(), env=make_gpu_env(RTX_3080))
    project.assert_builds_silently()
    launch = project.binary / "CMakeFiles/CudaArchAuto/cuda_arch_launch"
    assert get_built_targets(project.binary / "app") == get_built_targets(launch) == parse_targets("86-real;86-virtual")
    assert project.run_ctest("-R", "images").outcomes == {"images.app": "Passed"}


@pytest.mark.parametrize(("version", "language"), [("3.20", "NONE"), ("default", "CXX")])
def test_superbuild_forwards_plan_to_external_project(project, version, language):
    project.cmake = find_cmake(version)
    project.toolkit = None
    project.write_file(
        "child/CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(c CUDA)\nadd_library(lib ../lib.cu)\n"
    )
    body = """
        include(ExternalProject)
        ExternalProject_Add(child SOURCE_DIR ${CMAKE_SOURCE_DIR}/child BINARY_DIR child INSTALL_COMMAND ""
                            CMAKE_CACHE_ARGS "-DCMAKE_CUDA_ARCHITECTURES:STRING=${CMAKE_CUDA_ARCHITECTURES}")
        message(STATUS "flags ${AUTO_ARCH_GENCODE_FLAGS}")
    """
    env = {**make_gpu_env(RTX_3080), "CUDACXX": find_nvcc("12.4")}
    assert_output_contains(
        project.write_cmakelists(f"project(p {language})\n", INSTALLED, body).configure(env=env),
        "CUDA 12.4",
        "flags -gencode=arch=compute_86",
    )
    project.build(env=env)
    assert get_built_targets(project.binary / "child/liblib.a") == parse_targets("86-real;86-virtual")


@pytest.mark.parametrize("version", ["3.20", "3.28", "default"])
def test_project_without_cuda_creates_no_plan(project, version):
    """The GPU is unsupported by the toolkit, which must not matter to a project without CUDA."""
    project.cmake = find_cmake(version)
    body = 'include(CheckCXXSourceCompiles)\ncheck_cxx_source_compiles("int main() {}" works)\nadd_executable(app plain.cpp)\n'
    project.write_cmakelists(INSTALLED, "project(p CXX)\n", body).configure(env=make_gpu_env(GTX_1080_TI))
    project.assert_builds_silently()
    assert not (project.binary / "cuda-arch-plan.json").exists()


def test_cpack_archive_and_deb_contain_working_installation(project, tmp_path):
    require_tool("dpkg-shlibdeps")
    run_command("cpack", "-G", "TGZ;DEB", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    run_command("tar", "xf", next(tmp_path.glob("*.tar.gz")), "-C", tmp_path)
    run_command("dpkg-deb", "-x", next(tmp_path.glob("*.deb")), tmp_path / "deb")
    for prefix in [next(tmp_path.glob("cuda-arch-auto-*-Linux")), tmp_path / "deb/usr"]:
        assert run_command(prefix / "bin/cuda-arch", "run", "--", "echo", "fine").text == "fine\n"
        assert_module_selects_plan(
            project, "find_package(CudaArchAuto REQUIRED)\n", "-UCudaArchAuto_DIR", f"-DCMAKE_PREFIX_PATH={prefix}"
        )
        assert str(prefix) in (project.binary / "CMakeCache.txt").read_text()


@pytest.mark.parametrize(("version", "compiler"), [("3.25", OLDEST_GCC), ("default", "c++")])
def test_demo_workflow_passes_in_fresh_clone(clone, version, compiler):
    env = {"CUDACXX": find_nvcc(), "CXX": require_tool(compiler)}
    result = run_command(find_cmake(version), "--workflow", "--preset", "demo", cwd=clone, env=env)
    assert_output_contains(result, "cuda_arch.images.saxpy ........... Passed", "cuda_arch.launch (Skipped)")
    assert run_command("git", "status", "--porcelain", cwd=clone).stdout == ""


def test_setup_py_example_builds_planned_targets(tmp_path):
    shutil.copytree(SOURCE / "examples/setup-py", tmp_path / "example")
    env = {"PATH": f"{PREFIX}/bin:{find_nvcc().parent}:/usr/bin:/bin", "AUTO_ARCH_GPUS": "T4"}
    run_command(
        sys.executable, "-m", "pip", "wheel", "--no-build-isolation", "--no-deps", "./example", cwd=tmp_path, env=env
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "extracted")
    assert get_built_targets(next((tmp_path / "extracted").glob("*.so"))) == parse_targets("75-real;75-virtual")


def assert_pip_installs(requirement, project, tmp_path):
    environment = tmp_path / "venv"
    run_command(sys.executable, "-m", "venv", "--clear", environment)
    run_command(environment / "bin/pip", "install", requirement, "scikit-build-core")
    command = environment / "bin/cuda-arch"
    assert "libarchive" not in run_command("ldd", command).stdout
    assert "libzstd" not in run_command("ldd", command).stdout
    loader = f"import ctypes; ctypes.CDLL('{build_library(tmp_path / 'old.so', '75-real')}')"
    assert_output_contains(
        run_command(command, "run", "--gpus", "H100", "--", sys.executable, "-c", loader), "old.so fails"
    )

    project.write_cmakelists(
        PROJECT, "find_package(CudaArchAuto REQUIRED)\ninclude(CudaArchAuto)\n", APP, "install(TARGETS app)\n"
    )
    project.write_file(
        "pyproject.toml",
        '[build-system]\nrequires = []\nbuild-backend = "scikit_build_core.build"\n[project]\nname = "p"\nversion = "1"\n',
    )
    options = ["wheel", "--no-build-isolation", "--no-deps", "-w", tmp_path / "dist", project.source]
    run_command(environment / "bin/pip", *options, env={"AUTO_ARCH_GPUS": "L4", "CUDACXX": find_nvcc()})
    assert_output_contains(run_command(command, "list", tmp_path / "dist"), "(p 1)", "89-real 89-virtual")


@slow
def test_pip_installs_from_wheel(project, clone, tmp_path):
    run_command(
        sys.executable, "-m", "pip", "wheel", "--no-build-isolation", "-Ccmake.build-type=None", "-w", tmp_path, clone
    )
    assert_pip_installs(next(tmp_path.glob("*.whl")), project, tmp_path)


@slow
def test_pip_installs_from_checkout_and_git_url(project, clone, tmp_path):
    for requirement in [clone, f"git+{clone.as_uri()}"]:
        assert_pip_installs(requirement, project, tmp_path)
