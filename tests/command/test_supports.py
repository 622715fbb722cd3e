"""cuda-arch supports."""

import json

import pytest

from support.inputs import build_library, make_distribution_files, make_zip
from support.tools import assert_output_contains, run_cuda_arch


@pytest.fixture
def build_wheel(tmp_path):
    def write_wheel(version, architectures, toolkit="13.0", name="ext"):
        data = build_library(tmp_path / "x", architectures, toolkit=toolkit).read_bytes()
        (tmp_path / f"{version}.whl").write_bytes(make_zip(make_distribution_files(name, version, {"a.so": data})))
        return tmp_path / f"{version}.whl"

    return write_wheel


def test_supports_reports_verdict_driver_and_size_per_compute_capability(build_wheel):
    (distribution,) = json.loads(run_cuda_arch("supports", "--json", build_wheel("1.2", "75-real;80", "12.4")).stdout)[
        "packages"
    ]
    assert (distribution["name"], distribution["platform"]) == ("ext 1.2", "linux-x86_64")
    gpus = {gpu["cc"]: gpu for gpu in distribution["gpus"]}
    found = [(gpus[cc]["verdict"], gpus[cc]["driver"]) for cc in ["7.0", "7.5", "9.0", "12.0"]]
    assert found == [("fails", None), ("runs", "R525"), ("jit", "R550"), ("jit", "R570")]
    assert gpus["7.0"]["bytes"] == 0 < gpus["9.0"]["bytes"] < gpus["8.0"]["bytes"] == gpus["8.6"]["bytes"]
    assert "8.7" not in gpus


def test_supports_against_older_release_fails_on_regression(build_wheel):
    old = build_wheel("1", "70-real;80-real", "12.4")
    run_cuda_arch("supports", build_wheel("2", "70-real;80-real;90-real", "12.9"), "--against", old)
    result = run_cuda_arch("supports", build_wheel("3", "80-real"), "--against", old, status=1)
    assert_output_contains(
        result, "ext 3 no longer supports 7.0, 7.5", "requires driver R580 on 8.0, 8.6, 8.9 (previously R525)"
    )
    run_cuda_arch("supports", old, "--against", old.with_name("absent.whl"), status=2)


def test_supports_escapes_names_in_markdown(build_wheel):
    text = run_cuda_arch("supports", "--markdown", build_wheel("1", "80", name="[a](b)|`<c>@d")).stdout
    assert text.splitlines()[0] == "### `[a](b)|'<c>@d 1` (linux-x86_64)"
    assert "| 8.0 | Ampere | runs | R580 |" in text
