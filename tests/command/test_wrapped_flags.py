"""Compares cuda-arch build with `nvcc --dryrun`: the wrapper changes the architecture flags and nothing else."""

import json
import random
import re

import pytest

from support.project import make_kernel_source
from support.tools import SOURCE, find_nvcc, get_built_targets, run_command, run_cuda_arch

ARCHITECTURE_FLAGS = [
    ["-arch=sm_70"],
    ["-arch", "sm_80"],
    ["--gpu-architecture", "compute_80", "--gpu-code", "sm_80,sm_86"],
    ["-arch=compute_75", "-code=sm_75"],
    ["-arch=native"],
    ["--gpu-architecture=all-major"],
    ["-gencode", "arch=compute_35,code=sm_35", "-gencode=arch=compute_80,code=[sm_80,compute_80]"],
    ["--generate-code", "code=sm_75,arch=compute_75"],
    ['--generate-code=arch=compute_80,code="sm_80,compute_80"'],
    [],
]
UNRELATED_FLAGS = [
    ["-O2"],
    ["-Xptxas", "-v"],
    ["-Xcompiler", "-march=native"],
    ["-I", "research"],
    ["-DARCH=sm_70"],
    ["-rdc=true"],
]
PLANNED_FLAGS = ["-gencode=arch=compute_86,code=sm_86", "-gencode=arch=compute_90,code=sm_90"]
# Each nvcc mode, and the flags that the wrapper is expected to substitute in that mode.
MODES = [
    *((mode, PLANNED_FLAGS) for mode in [["-c"], ["--fatbin"], [], ["-shared"], ["-E"], ["-M"], ["-lib"]]),
    (["-ptx"], ["-gencode=arch=compute_86,code=compute_86"]),
    (["--optix-ir"], ["-gencode=arch=compute_86,code=compute_86"]),
]


def parse_dryrun_steps(result):
    lines = [line for line in result.stderr.splitlines() if line.startswith("#$") and "_FLAGS" not in line]
    return [re.sub(r"tmpxft_\w+?_\d+", "tmp", line) for line in lines]


@pytest.mark.parametrize("seed", range(60))
def test_wrapper_changes_only_architecture_flags(seed, tmp_path):
    rng = random.Random(seed)
    compiler = find_nvcc(rng.choice(["12.4", "13.0"]))
    original_flags = rng.choice(ARCHITECTURE_FLAGS)
    mode, planned = rng.choice(MODES)
    others = [argument for option in rng.sample(UNRELATED_FLAGS, 3) for argument in option]
    flag_source = rng.choice(["line", "file", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"])
    (tmp_path / "a.cu").touch()
    (tmp_path / "options").write_text("\n".join([*original_flags, '-DTEXT="a b"', r"-DQUOTED=\"c\""]))
    (tmp_path / "rest").write_text("\n".join(['-DTEXT="a b"', r"-DQUOTED=\"c\""]))
    original_arguments = {"line": original_flags, "file": ["-optf", "options"]}.get(flag_source, [])
    retained_arguments = ["-optf", "rest"] if flag_source == "file" else []
    env = {flag_source: " ".join(original_flags)} if "NVCC" in flag_source else {}
    common = ["--dryrun", *mode, *others, "a.cu"]
    wrapper = ["build", "--gpus", "8.6,9.0", "--no-ptx", "--", compiler]
    wrapped = run_cuda_arch(*wrapper, *common, *original_arguments, cwd=tmp_path, env=env, status=None)
    assert (
        parse_dryrun_steps(wrapped)
        == parse_dryrun_steps(run_command(compiler, *planned, *common, *retained_arguments, cwd=tmp_path))
        != []
    )


@pytest.mark.parametrize("version", ["12.4", "12.9", "13.0", "13.2", "13.5"])
def test_value_option_table_matches_nvcc_help(version):
    table = set(re.findall(r'\{"(\S+)", "(\S+)"\}', (SOURCE / "cli/build/nvcc_value_options.inc").read_text()))
    options = re.findall(r"(?m)^(--\S+) +(.*?) *\((-\S+)\) *$", run_command(find_nvcc(version), "--help").stdout)
    with_value = {(long_name, short_name) for long_name, value, short_name in options if value}
    without_value = {(long_name, short_name) for long_name, value, short_name in options if not value}
    assert len(with_value) > 50
    assert with_value - table == set()
    assert without_value & table == {("--dependency-output", "-MF")}


def test_option_value_is_not_parsed_as_source_file(tmp_path):
    (tmp_path / "a.cu").write_text(make_kernel_source("a"))
    options = ["-ftemplate-depth", "900", "-dlto", "-arch=sm_80"]
    wrapper = ["build", "--gpus", "8.6,9.0", "--", find_nvcc("13.2"), *options]
    run_cuda_arch(*wrapper, "-dc", "a.cu", cwd=tmp_path)
    result = run_cuda_arch(*wrapper, "-split-compile-extended", "2", "-dlink", "a.o", cwd=tmp_path)
    assert "1 file with GPU code: 1 runs" in result.text
    assert get_built_targets(tmp_path / "a_dlink.o") == {"86-real", "90-real"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-arch=sm_80 -dlto -c", {"86-lto"}),
        ("-arch=sm_80 -dlto -dw", {"86-lto"}),
        ("-arch=sm_80 -dlto -rdc=false -c", {"86-lto"}),
        ("-gencode=arch=compute_80,code=lto_80 -dc", {"86-lto"}),
        ("-gencode=arch=compute_80,code=[sm_80,lto_80] -dc", {"86-lto", "86-real"}),
        ("-arch=compute_80 -code=sm_80,lto_80 -dc", {"86-lto", "86-real"}),
    ],
)
def test_lto_object_retains_its_image_kinds(options, expected, tmp_path):
    (tmp_path / "my.solver.cu").write_text(make_kernel_source("a"))
    wrapper = ["build", "--gpus", "8.6", "--no-ptx", "--", find_nvcc()]
    assert "warning" not in run_cuda_arch(*wrapper, *options.split(), "my.solver.cu", "-o", "a.o", cwd=tmp_path).text
    (file,) = json.loads(run_cuda_arch("list", "--json", tmp_path / "a.o").stdout)["files"]
    assert set(file["images"]) == expected
    assert file["containers"][0]["role"] == "relocatable"
