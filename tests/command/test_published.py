"""Checks the verdicts of data/packages.csv on the published wheels, which are downloaded once."""

import json

import pytest

from support.tools import CUDA_ARCH, TOOLS, read_cases, require_tool, run_command, slow

LINUX = ["manylinux1", "manylinux2010", "manylinux2014", *(f"manylinux_2_{glibc}" for glibc in range(17, 40))]


def download_wheel(case):
    directory = TOOLS / "published" / case["id"]
    tags = [case["platform"]] if "win" in case["platform"] else [f"{tag}_{case['platform']}" for tag in LINUX]
    if not list(directory.glob("*.whl")):
        options = ["--no-deps", "--python-version", case["python"], *(f"--platform={tag}" for tag in tags)]
        run_command(TOOLS / "python/bin/pip", "download", "-d", directory, *options, case["id"])
    return next(directory.glob("*.whl"))


@slow
@pytest.mark.parametrize("case", read_cases("packages.csv"))
def test_published_wheel_has_expected_verdicts_within_memory_limit(case):
    gpus = f"{case['usable']} {case['fails']}".split()
    command = [
        require_tool("/usr/bin/time"),
        "-f",
        "%M",
        CUDA_ARCH,
        "check",
        "--json",
        download_wheel(case),
        "--gpus",
        ",".join(gpus),
    ]
    result = run_command(*command, status=int(bool(case["fails"])))
    results = [each for file in json.loads(result.stdout)["files"] for each in file["results"]]
    assert {each["cc"] for each in results} == set(gpus)
    assert {each["cc"] for each in results if each["verdict"] == "fails"} == set(case["fails"].split())
    assert int(result.stderr.split()[-1]) < 64 << 10
