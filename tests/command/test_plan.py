"""cuda-arch plan and detect."""

import json
import shutil

import pytest

from support.project import APP
from support.tools import (
    H100,
    RTX_3080,
    SOURCE,
    T4,
    assert_output_contains,
    find_nvcc,
    make_gpu_env,
    parse_targets,
    read_cases,
    run_cuda_arch,
)


@pytest.mark.parametrize("case", read_cases("plans.csv"))
def test_plan_matches_case_table(case):
    status = int(case["expected"][5:]) if case["expected"].startswith("exit") else 0
    options = [
        "--gpus",
        case["gpus"],
        "--driver",
        case["driver"],
        "--toolkit",
        case["toolkit"],
        *case["options"].split(),
    ]
    result = run_cuda_arch("plan", "--platform", "x86_64", *options, status=status)
    if status == 0:
        assert parse_targets(result.stdout.strip()) == parse_targets(case["expected"])
    else:
        assert (result.stdout, result.stderr.count("\n  ") > 0) == ("", True)


def test_plan_prints_each_format():
    def format_plan(kind):
        return run_cuda_arch("plan", "--toolkit", "13.0", "--format", kind, env=make_gpu_env(RTX_3080)).stdout

    assert (format_plan("numbers"), format_plan("kokkos")) == ("86\n", "Kokkos_ARCH_AMPERE86\n")
    assert_output_contains(
        run_cuda_arch("plan", "--toolkit", "13.0", "--format", "kokkos", status=1), "Kokkos builds for one architecture"
    )
    assert format_plan("torch") == "8.6+PTX\n"
    assert format_plan("nvcc") == "-gencode=arch=compute_86,code=sm_86 -gencode=arch=compute_86,code=compute_86\n"
    assert json.loads(format_plan("json"))["gpus"][0].items() >= {"name": "GeForce RTX 3080", "cc": "8.6"}.items()


def test_plan_matches_module_for_large_fleet(project):
    models = ["Tesla T4, 7.5", "NVIDIA A100-SXM4-80GB, 8.0", "NVIDIA H100 PCIe, 9.0"]
    csv_header = "name, compute_cap, driver_version, runner\n"
    fleet = project.write_file(
        "gpus.csv", "".join(csv_header + f"{models[i % 3]}, 580.65.{i % 90}, pool{i % 7}\n" * 8 for i in range(10000))
    )
    project.write_default_cmakelists(APP).configure("-DAUTO_ARCH_GPUS=@gpus.csv")
    plan_json = run_cuda_arch("plan", "--gpus", f"@{fleet}", "--nvcc", find_nvcc(), "--format", "json").stdout
    assert plan_json == (project.binary / "cuda-arch-plan.json").read_text()
    assert len(json.loads(plan_json)["gpus"]) == 3


def test_detect_reports_gpus_and_driver_timeout():
    env = {**make_gpu_env(T4, H100, driver="12.4"), "CUDA_VISIBLE_DEVICES": "1"}
    assert [gpu["cc"] for gpu in json.loads(run_cuda_arch("detect", "--json", env=env).stdout)["gpus"]] == [
        "7.5",
        "9.0",
    ]
    assert run_cuda_arch("detect", "--csv", env=env).stdout.splitlines()[1] == "Tesla T4,7.5,12.4"
    assert_output_contains(run_cuda_arch("detect", env=env), "GPU 1: NVIDIA H100 PCIe (compute capability 9.0)")
    timed_out = run_cuda_arch(
        "detect", "--json", env={**make_gpu_env(T4, fault="hang"), "AUTO_ARCH_TIMEOUT": "1"}, status=1, timeout=60
    )
    assert json.loads(timed_out.stdout)["status"] == "hang"


@pytest.mark.parametrize(
    "arguments", ["", "plna", "check", "run", "plan --format make", "plan --toolkit 86", "plan --nvcc true"]
)
def test_invalid_usage_exits_2(arguments):
    result = run_cuda_arch(*arguments.split(), status=2)
    assert (result.stdout, bool(result.stderr)) == ("", True)


@pytest.mark.parametrize("command", ["", "detect", "plan", "list", "check", "doctor", "run", "fleet", "matrix"])
def test_help_includes_examples(command):
    assert_output_contains(run_cuda_arch(*command.split(), "--help"), "Examples:")


def test_flags_override_environment_settings():
    env = {"AUTO_ARCH_GPUS": "H100", "AUTO_ARCH_FEATURES": "specific", "AUTO_ARCH_PTX": "OFF"}
    assert run_cuda_arch("plan", "--toolkit", "13.0", env=env).stdout == "90a-real\n"
    assert run_cuda_arch("plan", "--toolkit", "13.0", "--features", "baseline", env=env).stdout == "90-real\n"
    assert_output_contains(
        run_cuda_arch("plan", "--toolkit", "13.0", env={**env, "AUTO_ARCH_DRIVER": "535.129.03"}, status=1), "too old"
    )
    assert_output_contains(
        run_cuda_arch("plan", "--toolkit", "13.0", env={"AUTO_ARCH_MINIMUM": "x"}, status=2), "AUTO_ARCH_MINIMUM"
    )


def test_new_cuda_release_needs_only_data_rows(project):
    """A synthetic CUDA 14.0 drops Turing, builds for 8.0 by default, and adds the generation Kovalevskaya."""
    for name in ["cmake", "probe", "verify"]:
        shutil.copytree(SOURCE / name, project.source / name)
    data = project.source / "probe/data"
    (data / "releases.inc").write_text((data / "releases.inc").read_text() + "{{14, 0}, {10, 0}, 700, {8, 0}},\n")
    rows = (data / "architectures.inc").read_text().replace("{10, 0}, std::nullopt}", "{10, 0}, CudaVersion{13, 5}}")
    (data / "architectures.inc").write_text(
        rows + '{{14, 0}, "Kovalevskaya", DeviceClass::Discrete, {14, 0}, std::nullopt},\n'
    )
    future_nvcc = project.write_file(
        "nvcc", "#!/bin/sh\necho \"release 14.0, V14.0.1\n  'sm_80','sm_90','sm_140','sm_140a'\"\n"
    )
    future_nvcc.chmod(0o755)
    project.toolkit = None
    project.write_cmakelists(
        "project(p NONE)\ninclude(cmake/CudaArchAuto.cmake)\n", 'set(read "${AUTO_ARCH_GENCODE_FLAGS}")\n'
    )
    env = {"CUDACXX": future_nvcc}
    project.configure("-DAUTO_ARCH_GPUS=Kovalevskaya", "-DAUTO_ARCH_FEATURES=specific", env=env)
    assert project.read_plan() == "140a-real;140-virtual"
    assert_output_contains(project.assert_configure_fails("-DAUTO_ARCH_GPUS=T4", env=env), "Use CUDA 13.5 or older")
    assert_output_contains(
        project.assert_configure_fails("-DAUTO_ARCH_GPUS=14.0", "-DAUTO_ARCH_DRIVER=615.10", env=env),
        "R700 (CUDA 14.0)",
    )
