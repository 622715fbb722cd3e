"""cuda-arch fleet and matrix. The inputs are synthetic, in the output formats of the real tools."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from support.project import APP, make_params
from support.tools import (
    PREFIX,
    SOURCE,
    T4,
    TOOLS,
    assert_output_contains,
    find_nvcc,
    make_gpu_env,
    require_tool,
    run_command,
    run_cuda_arch,
    run_in_namespaces,
)

TABLE = """
+-----------------------------------------------------------------------------+
| NVIDIA-SMI {banner} |
|-------------------------------+----------------------+----------------------+
| GPU  Name        Persistence-M| Bus-Id        Disp.A | Volatile Uncorr. ECC |
|===============================+======================+======================|
|   0  {cell} | 00000000:01:00.0 Off |                  N/A |
| 23%   30C    P8     9W / 250W |      0MiB / 11178MiB |      0%      Default |
+-------------------------------+----------------------+----------------------+
| MIG devices:                                                                |
|  0    1   0   0  |     11MiB / 20096MiB | 42      0 |  3   0    2    0    0 |
| Processes:                                                                  |
|    0   N/A  N/A      1234      C   python                          1000MiB |
"""
TRUNCATED_TABLE = TABLE.format(
    banner="470.82.01    Driver Version: 470.82.01    CUDA Version: 11.4", cell="NVIDIA GeForce ...  On "
)
COLLECT_ENV = """
PyTorch version: 2.6.0+cu124
CUDA runtime version: 11.8.89
GPU models and configuration:
GPU 0: NVIDIA GeForce RTX 3080
GPU 1: Tesla T4

Nvidia driver version: 470.82.01
"""
FLEET = "name,driver_version,runner\nT4,580.65.06,t4\nA100,,self-hosted gpu\nA10,580.95.05,gpu self-hosted\n"


def run_fleet(text, *options):
    return run_cuda_arch("fleet", *options, input=text).stdout.splitlines()[1:]


def make_node(name, labels, gpus=None):
    return {
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "status": {"capacity": {"nvidia.com/gpu": gpus or "0"}},
    }


@pytest.mark.parametrize(
    ("text", "expected_rows"),
    [
        (
            TABLE.format(banner="396.24       Driver Version: 396.24", cell="GeForce GTX 108...  Off "),
            ["GeForce GTX 108...,6.1,396.24"],
        ),
        (
            TABLE.format(banner="470.256.02   Driver Version: 580.95.05   CUDA Version: 13.0", cell="Tesla T4    On "),
            ["Tesla T4,7.5,580.95.05"],
        ),
        (
            TABLE.format(
                banner="610.43.02    KMD Version: 610.43.02   CUDA UMD Version: 13.3", cell="NVIDIA L4  WDDM "
            ),
            ["L4,8.9,610.43.02"],
        ),
        (
            TABLE.format(banner="540.4.0   Driver Version: 540.4.0  CUDA Version: 12.6", cell="Orin (nvgpu)   N/A"),
            ["Jetson AGX Orin,8.7,540.4.0"],
        ),
        ("GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-1)\n  MIG 1g.5gb      Device  0: (UUID: MIG-2)\n", ["A100,8.0,"]),
        (
            "GPU models and configuration    : GPU 0: Tesla T4\nNvidia driver version    : 550.90.07\n",
            ["Tesla T4,7.5,550.90.07"],
        ),
        (TRUNCATED_TABLE + COLLECT_ENV, ["Tesla T4,7.5,470.82.01", "GeForce RTX 3080,8.6,470.82.01"]),
        (
            "UserWarning:\nNVIDIA GeForce RTX 3080 with CUDA\ncapability sm_86 is not compatible.\nIt supports CUDA capabilities sm_37 sm_75.",
            ["GeForce RTX 3080,8.6,"],
        ),
        ("  Found GPU0 NVIDIA GB10 which is of cuda capability 12.1.\n  (8.0) - (12.0)", ["GB10,12.1,"]),
        (
            "Found GPU0 Tesla V100-SXM2-16GB which is of compute capability (CC) 7.0.\n- 8.0 which supports hardware CC >=8.0",
            ["Tesla V100,7.0,"],
        ),
        (
            "0: name,compute_cap,driver_version\n0: Tesla T4,7.5,12.4\n1: name,compute_cap,driver_version\n1: Tesla T4,7.5,12.2\n",
            ["Tesla T4,7.5,12.2"],
        ),
        (
            "NODELIST GRES AVAIL_FEATURES\ng[01-04,07] gpu:a100:4(S:0-1),shard:a100:16 ib\nc01 (null) a100\n"
            "g08 gpu:3090:3(IDX:0-1,3),gpu:1080ti:1 (null)\ng09 gpu:8 ib,h100\ng10 gpu:3g.20gb:8 a100\ng11 gres/gpu:v100-32g=2 (null)\n",
            ["GeForce GTX 1080 Ti,6.1,", "Tesla V100,7.0,", "A100,8.0,", "GeForce RTX 3090,8.6,", "H100,9.0,"],
        ),
        (
            "NodeName=g1 Arch=x86_64\n   AvailableFeatures=ib\n   Gres=gpu:l4:2\n   GresUsed=gpu:t4:0\n   Reason=was Gres=gpu:t4:1\n",
            ["L4,8.9,"],
        ),
    ],
)
def test_fleet_parses_tool_output(text, expected_rows):
    assert run_fleet(text) == expected_rows
    assert run_fleet(text.replace("\n", "\r\n")) == expected_rows


def test_fleet_parses_kubernetes_nodes():
    discovery = {
        "nvidia.com/gpu.product": "NVIDIA-L4-SHARED",
        "nvidia.com/gpu.compute.major": "8",
        "nvidia.com/gpu.compute.minor": "9",
    }
    nodes = [
        make_node("new", {**discovery, "nvidia.com/cuda.driver-version.full": "550.90.07"}, "4"),
        make_node(
            "old",
            {
                **discovery,
                "nvidia.com/cuda.driver.major": "535",
                "nvidia.com/cuda.driver.minor": "54",
                "nvidia.com/cuda.driver.rev": "03",
            },
        ),
        make_node("gke", {"cloud.google.com/gke-accelerator": "nvidia-h100-mega-80gb"}),
        make_node("karpenter", {"karpenter.k8s.aws/instance-gpu-name": "t4"}),
        make_node(
            "amd",
            {
                "karpenter.k8s.aws/instance-gpu-name": "radeon-pro-v520",
                "karpenter.k8s.aws/instance-gpu-manufacturer": "amd",
            },
        ),
        make_node("plain", {"node.kubernetes.io/instance-type": "g5.xlarge"}, "1"),
        make_node("cpu", {"node.kubernetes.io/instance-type": "m5.large"}),
    ]
    assert run_fleet(json.dumps({"items": nodes, "kind": "List"})) == [
        "Tesla T4,7.5,",
        "A10G,8.6,",
        "L4,8.9,535.54.03",
        "H100,9.0,",
    ]
    assert run_fleet(json.dumps(nodes[2])) == ["H100,9.0,"]
    assert_output_contains(
        run_cuda_arch("fleet", input=json.dumps({"items": nodes})[:-9], status=2), "is truncated or is not valid JSON"
    )
    assert_output_contains(
        run_cuda_arch("fleet", input='{"a":' * 1000, status=2), "exceeds the maximum JSON nesting depth (100)"
    )


UNIDENTIFIED = {
    "Slurm": ("g01 gpu:a100:4 ib\ng02 gpu:8 ib\n", "standard input:2: node g02", "g02"),
    "Kubernetes": (json.dumps({"items": [make_node("n1", {}, "2")]}), "node n1", "n1"),
    "truncated name": (TRUNCATED_TABLE, "standard input:7", "NVIDIA GeForce ..."),
}


@pytest.mark.parametrize(("text", "location", "key"), make_params(UNIDENTIFIED))
def test_fleet_rejects_unidentified_gpu_and_suggests_name_option(text, location, key):
    result = run_cuda_arch("fleet", input=text, status=2)
    assert_output_contains(result, location, "--name")
    assert result.stdout == ""
    assert any(row.startswith("Tesla T4,7.5") for row in run_fleet(text, "--name", f"{key}=T4"))


INVALID_FLEETS = {
    "empty": "",
    "no GPU node": "c01 (null) (null)\n",
    "a node failed": "GPU 0: Tesla T4 (UUID: x)\nFailed to initialize NVML: Driver/library version mismatch\n",
}


@pytest.mark.parametrize("text", make_params(INVALID_FLEETS))
def test_fleet_rejects_empty_or_incomplete_input(text):
    assert run_cuda_arch("fleet", input=text, status=2).stdout == ""


def test_fleet_parses_output_of_real_slurm_controller(tmp_path):
    run_in_namespaces("-nu", Path(__file__).with_name("slurm-cluster.sh"), tmp_path, timeout=120)
    for name in ["sinfo", "sinfo-grouped", "scontrol", "scontrol-one-line"]:
        rows = run_cuda_arch("fleet", tmp_path / f"{name}.txt").stdout.splitlines()[1:]
        assert rows == ["GeForce GTX 1080 Ti,6.1,", "Tesla T4,7.5,", "A100,8.0,", "H100,9.0,"], name


def run_matrix(tmp_path, text, *options, **kwargs):
    (tmp_path / "gpus.csv").write_text(text)
    return run_cuda_arch("matrix", "--gpus", f"@{tmp_path}/gpus.csv", "--toolkit", "13.0", *options, **kwargs)


def test_github_matrix_has_one_row_per_runner(tmp_path):
    (line,) = run_matrix(tmp_path, FLEET).stdout.splitlines()
    assert json.loads(line)["include"] == [
        {"runner": "t4", "gpu": "T4", "cc": "7.5", "architectures": "75-real;75-virtual"},
        {
            "runner": ["self-hosted", "gpu"],
            "gpu": "A100 + A10",
            "cc": "8.0,8.6",
            "architectures": "80-real;86-real;86-virtual",
        },
    ]


OVERSIZED_FLEET = "cc,runner\n" + "".join(f"8.6,r{i}\n" for i in range(257))
INVALID_MATRIX_INPUTS = {
    "no rows": ("name,runner\n", "github", "lists no GPU"),
    "no runner": ("name,runner\nT4,a\nA100,\n", "github", "A100"),
    "too many for GitHub": (OVERSIZED_FLEET, "github", "at most 256"),
    "too many for GitLab": (OVERSIZED_FLEET, "gitlab", "at most 200"),
}


@pytest.mark.parametrize(("text", "kind", "expected_text"), make_params(INVALID_MATRIX_INPUTS))
def test_matrix_rejects_invalid_fleet(text, kind, expected_text, tmp_path):
    assert_output_contains(run_matrix(tmp_path, text, "--format", kind, status=2), expected_text)


@pytest.mark.parametrize("kind", ["github", "gitlab", "presets"])
def test_matrix_job_options_reproduce_the_plan(kind, project, tmp_path):
    text = run_matrix(tmp_path, "name,runner\nH100,h\n", "--format", kind, "--features", "specific", "--no-ptx").stdout
    matrix = json.loads(text)
    options, env = [], {}
    if kind == "github":
        options = shlex.split(matrix["include"][0]["options"])
    elif kind == "gitlab":
        env = matrix["gpu h"]["variables"]
    else:
        options = [f"-D{name}={value}" for name, value in matrix["configurePresets"][0]["cacheVariables"].items()]
    project.write_default_cmakelists(APP).configure("-DAUTO_ARCH_GPUS=9.0", *options, env=env)
    assert project.read_plan() == "90a-real"


def test_workflows_match_schemas_and_escape_names(tmp_path):
    run_command(require_tool(TOOLS / "actionlint/bin/actionlint"), *(SOURCE / "examples/ci").glob("github-*.yml"))
    special_characters = 'name,cc,runner\n"a"": $HOME #",8.6,".x:y ""q"" {z}"\nT4,7.5,12.0\n'
    for options in [[], ["--extends", ".gpu-test"]]:
        child = run_matrix(tmp_path, special_characters, "--format", "gitlab", *options).stdout
        (tmp_path / "child.yml").write_text(child)
        files = [tmp_path / "child.yml", *(SOURCE / "examples/ci").glob("gitlab-*.yml")]
        run_command(sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.gitlab-ci", *files)
    jobs = list(json.loads(child).values())[1:]
    assert [job["tags"] for job in jobs] == [["12.0"], [".x:y", '"q"', "{z}"]]
    assert jobs[1]["variables"]["GPU_NAME"] == {"value": 'a": $HOME #', "expand": False}


def test_cmake_builds_generated_presets(project, tmp_path):
    project.write_default_cmakelists(APP).write_file(
        "CMakePresets.json", run_matrix(tmp_path, FLEET, "--format", "presets").stdout
    )
    env = {**make_gpu_env(T4), "CUDACXX": find_nvcc(), "CMAKE_PREFIX_PATH": PREFIX}
    run_command("cmake", "--preset", "self-hosted-gpu", cwd=project.source, env=env)
    run_command("cmake", "--build", "--preset", "self-hosted-gpu", cwd=project.source, env=env)
    project.binary = project.source / "build/self-hosted-gpu"
    assert project.read_plan() == "80-real;86-real;86-virtual"
