"""cuda_arch_auto_gpu_test, run on the mock driver."""

import json
import re
from collections import Counter

import pytest

from support.project import HOST, INSTALLED, LIB, TESTS, make_params
from support.tools import A100, H100, T4, assert_output_contains, find_cmake, make_gpu_env

# log_usage.sh NAME: logs when a test acquires and releases its GPUs.
LOG_USAGE_SCRIPT = (
    'echo "+ $1 $CUDA_VISIBLE_DEVICES" >> "$LOG"; sleep 0.3; echo "- $1 $CUDA_VISIBLE_DEVICES" >> "$LOG"\n'
)
PRINT_DEVICES_SOURCE = '#include <cstdio>\n#include <cstdlib>\n__global__ void k() {}\nint main(int, char** v) { std::printf("<%s on %s>", v[1], std::getenv("CUDA_VISIBLE_DEVICES")); }\n'


def add_logging_test(name, options=""):
    return f'cuda_arch_auto_gpu_test(NAME {name} {options} COMMAND sh "${{CMAKE_SOURCE_DIR}}/log_usage.sh" {name})\n'


def build_project(project, *parts, options=()):
    project.write_file("log_usage.sh", LOG_USAGE_SCRIPT)
    project.write_cmakelists("project(p CXX)\n", INSTALLED, "enable_testing()\n", *parts).configure(*options)
    project.build("--config", "Release")
    return project


def parse_outcomes(result):
    return dict(
        re.findall(r"Test +#\d+: (.+?) \.*(?:\*\*\*| +)(Passed|Failed|Skipped|Not Run|Exception)", result.stdout)
    )


def run_logging_tests(project, *options, env):
    """Returns the outcomes, each test's devices, and the peak percentage of a device. Test names end in a percentage."""
    log = project.binary / "log"
    log.write_text("")
    result = project.run_ctest("-j8", *options, env={**env, "LOG": log})
    load, peak_percent, devices = Counter(), 0, {}
    for sign, name, visible_devices in (line.split() for line in log.read_text().splitlines()):
        devices[name] = visible_devices.split(",")
        for device in devices[name]:
            load[device] += int(sign + name.split("_")[-1])
        peak_percent = max(peak_percent, *load.values())
    return parse_outcomes(result), devices, peak_percent


@pytest.mark.parametrize("cmake", ["3.20", "default"])
def test_gpu_allocation_never_exceeds_100_percent(project, cmake):
    project.cmake = find_cmake(cmake)
    project.write_file(
        "sub/CMakeLists.txt", add_logging_test("whole_100") + add_logging_test("pair_20", "GPUS 2 PERCENT 20")
    )
    halves = [add_logging_test(f"half{i}_50", "PERCENT 50") for i in range(6)]
    build_project(
        project,
        "add_subdirectory(sub)\n",
        *halves,
        add_logging_test("new_100", "MINIMUM 9.0"),
        add_logging_test("many_100", "GPUS 3"),
    )
    outcomes, devices, peak_percent = run_logging_tests(
        project, env={**make_gpu_env(T4, T4, A100, H100), "CUDA_VISIBLE_DEVICES": "3,2"}
    )
    assert (outcomes.pop("many_100"), set(outcomes.values()), len(outcomes)) == ("Skipped", {"Passed"}, 9)
    assert (devices["new_100"], sorted(devices["pair_20"]), peak_percent) == (["3"], ["2", "3"], 100)
    assert {device for each in devices.values() for device in each} == {"2", "3"}
    assert run_logging_tests(project, "-R", "half[01]", env=make_gpu_env(T4))[2] == 100
    assert set(parse_outcomes(project.run_ctest()).values()) == {"Skipped"}
    assert set(parse_outcomes(project.run_ctest(env={"AUTO_ARCH_STRICT": "ON"})).values()) == {"Failed"}


def test_target_is_scheduled_only_on_compatible_gpu(project):
    project.generator = "Ninja Multi-Config"
    project.write_file("prints.cu", PRINT_DEVICES_SOURCE)
    targets = "add_executable(any prints.cu)\nadd_executable(new prints.cu)\ncuda_arch_auto_target(new ONLY 90a)\n"
    indirect_restriction = "cuda_arch_auto_target(lib ONLY 90a)\ntarget_link_libraries(app lib)\n"
    tests = [f"cuda_arch_auto_gpu_test(NAME {name} COMMAND {name} {name})\n" for name in ["any", "new", "app"]]
    build_project(
        project,
        "enable_language(CUDA)\n",
        *tests,
        targets,
        LIB,
        HOST,
        indirect_restriction,
        TESTS,
        options=["-DAUTO_ARCH_GPUS=A100,H100"],
    )
    result = project.run_ctest("-C", "Release", "-E", "cuda_arch|app", env=make_gpu_env(T4, A100, H100))
    assert_output_contains(result, "<new on 2>", "<any on 1>")
    result = project.run_ctest("-C", "Release", "-E", "cuda_arch", env=make_gpu_env(T4, A100))
    assert parse_outcomes(result) == {"any": "Passed", "new": "Skipped", "app": "Skipped"}
    assert_output_contains(result, "that its command has an image for")


def test_gpu_test_preserves_arguments_and_exit_status(project):
    build_project(
        project,
        r"""
        cuda_arch_auto_gpu_test(NAME "odd $name" COMMAND printf "<%s>" "" "a;b" "]]" "\${x}" PERCENT 10)
        cuda_arch_auto_gpu_test(NAME fails COMMAND sh -c "exit 3")
        cuda_arch_auto_gpu_test(NAME skips COMMAND sh -c "exit 4")
        set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 4 WORKING_DIRECTORY /)
        cuda_arch_auto_gpu_test(NAME crashes COMMAND sh -c "kill -SEGV $$")
        cuda_arch_auto_gpu_test(NAME absent COMMAND no-such-program)
        """,
    )
    result = project.run_ctest(env=make_gpu_env(T4))
    assert parse_outcomes(result) == {
        "odd $name": "Passed",
        "fails": "Failed",
        "skips": "Skipped",
        "crashes": "Exception",
        "absent": "Failed",
    }
    assert_output_contains(result, "<><a;b><]]><${x}>")
    assert set(parse_outcomes(project.run_ctest()).values()) == {"Skipped"}


RESOURCE_TEST = (
    'add_test(NAME licensed COMMAND true)\nset_property(TEST licensed PROPERTY RESOURCE_GROUPS "licenses:1")\n'
)
RESOURCE_SPEC_CASES = {
    "in a variable": ('set(CTEST_RESOURCE_SPEC_FILE "${CMAKE_SOURCE_DIR}/resources.json")\n' + RESOURCE_TEST, [], 100),
    "on the command line": (RESOURCE_TEST, ["--resource-spec-file", "../resources.json"], 50),
    "given and not used": ("", ["--resource-spec-file=../resources.json"], 50),
    "used and not given": (RESOURCE_TEST, [], 50),
}


@pytest.mark.parametrize(("project_code", "options", "expected"), make_params(RESOURCE_SPEC_CASES))
def test_gpu_test_coexists_with_project_resource_spec(project, project_code, options, expected):
    project.write_file(
        "resources.json", json.dumps({"version": {"major": 1, "minor": 0}, "local": [{"licenses": [{"id": "0"}]}]})
    )
    build_project(project, project_code, *[add_logging_test(f"half{i}_50", "PERCENT 50") for i in range(3)])
    outcomes, _, peak_percent = run_logging_tests(project, *options, env=make_gpu_env(T4))
    assert (set(outcomes.values()), peak_percent) == ({"Passed"}, expected)


@pytest.mark.parametrize(
    "arguments",
    ["NAME t", "NAME t GPUS 0 COMMAND x", "NAME t PERCENT 101 COMMAND x", "NAME t MINIMUM 91 COMMAND x", "t COMMAND x"],
)
def test_invalid_arguments_print_usage(project, arguments):
    project.write_cmakelists("project(p NONE)\n", INSTALLED, f"cuda_arch_auto_gpu_test({arguments})\n")
    assert_output_contains(project.assert_configure_fails(), "The form is: cuda_arch_auto_gpu_test(NAME")
