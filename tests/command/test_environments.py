"""cuda-arch check and doctor on Python environments, wheels, conda packages and container images."""

import json
import random
import subprocess
import tarfile
import zipfile

import pytest

from support.inputs import (
    build_library,
    compile_kernel,
    link_with_nvcc,
    make_container_image,
    make_distribution_files,
    make_tar,
    make_zip,
    write_files,
)
from support.tools import (
    CUDA_ARCH,
    GTX_1080_TI,
    H100,
    RTX_3080,
    assert_output_contains,
    check_files,
    get_verdicts,
    make_gpu_env,
    require_tool,
    run_command,
    run_cuda_arch,
)

SITE = "lib/python3.11/site-packages"


@pytest.fixture
def build_library_bytes(tmp_path):
    return lambda *architectures, toolkit="13.0": build_library(
        tmp_path / "scratch/x", *architectures, toolkit=toolkit
    ).read_bytes()


def make_torch_files(version, cuda, data):
    return make_distribution_files(
        "torch", version, {"torch/lib/libtorch_cuda.so": data, "torch/version.py": f"cuda = '{cuda}'\n".encode()}
    )


def test_check_reports_only_the_incompatible_extension(build_library_bytes, tmp_path):
    files = make_torch_files("2.9.0", "13.0", build_library_bytes("80-real;90-real;120")) | make_distribution_files(
        "fbgemm-gpu", "1.4.0", {"fbgemm_gpu/ops.so": build_library_bytes("80-real;90a-real")}
    )
    write_files(tmp_path / "venv" / SITE, files)
    result = run_cuda_arch("check", tmp_path / "venv", "--gpus", "RTX 5090", status=1)
    assert_output_contains(
        result,
        "fbgemm-gpu 1.4.0 (1 file) fails torch 2.9.0 (1 file) runs",
        "fbgemm_gpu/ops.so",
        "with CUDA 12.8 or newer",
    )
    assert_output_contains(result, "this release has code for 8.0 to 9.0", "its repository")
    assert "pip install" not in result.text


def test_check_accepts_exclamation_mark_in_directory_name(build_library_bytes, tmp_path):
    files = make_distribution_files("ext", "1", {"ext/a.so": build_library_bytes("86")})
    write_files(tmp_path / "new!" / SITE, files)
    write_files(
        tmp_path / "wheels!",
        {"ext!.whl": make_zip({name.replace("ext/", "ext!/"): data for name, data in files.items()})},
    )
    assert check_files(tmp_path / "new!", "--gpus", "8.6")["a.so"]["package"] == "ext 1"
    assert check_files(tmp_path / "wheels!", "--gpus", "8.6")["a.so"]["package"] == "ext 1"


def test_check_suggests_editable_reinstall_for_editable_extension(build_library_bytes, tmp_path):
    write_files(tmp_path / "my ext", {"ext/_C.so": build_library_bytes("70-real;80-real", toolkit="12.9")})
    url = {"url": (tmp_path / "my ext").as_uri(), "dir_info": {"editable": True}}
    write_files(
        tmp_path / "venv" / SITE,
        make_distribution_files("ext", "0.1", {}) | {"ext-0.1.dist-info/direct_url.json": json.dumps(url).encode()},
    )
    file = check_files(tmp_path / "venv", "--gpus", "H100", status=1)["_C.so"]
    assert file["package"] == "ext 0.1"
    assert file["results"][0]["fix"].endswith(f"-e '{tmp_path}/my ext'")


def test_doctor_locates_python_on_path_without_running_it(build_library_bytes, tmp_path):
    write_files(
        tmp_path / "pyenv/versions/3.11.7" / SITE,
        make_distribution_files("ext", "1", {"ext.so": build_library_bytes("90")}),
    )
    write_files(tmp_path, {"pyenv/shims/python3": b"#!/bin/sh\ntouch ran\n", "work/.python-version": b"3.11.7\n"})
    (tmp_path / "pyenv/shims/python3").chmod(0o755)
    env = {**make_gpu_env(H100), "PATH": tmp_path / "pyenv/shims", "HOME": tmp_path, "PYENV_VERSION": ""}
    assert_output_contains(run_cuda_arch("doctor", env=env, cwd=tmp_path / "work"), "ext 1 (1 file) runs")
    assert not (tmp_path / "work/ran").exists()


def test_doctor_suggests_removing_incompatible_cached_extension(build_library_bytes, tmp_path):
    write_files(
        tmp_path,
        {
            "cache/torch_extensions/py311_cu126/op/op.so": build_library_bytes("70", toolkit="12.9"),
            "venv/pyvenv.cfg": b"",
        },
    )
    env = {
        **make_gpu_env(*[GTX_1080_TI] * 4, driver="12.9"),
        "VIRTUAL_ENV": tmp_path / "venv",
        "XDG_CACHE_HOME": tmp_path / "cache",
    }
    result = run_cuda_arch("doctor", env=env, status=1)
    assert_output_contains(
        result,
        "GPU: 4 x GeForce GTX 1080 Ti",
        "Driver: CUDA 12.9",
        "op.so fails",
        f"rm -r {tmp_path}/cache/torch_extensions/py311_cu126/op",
    )
    assert_output_contains(
        run_cuda_arch("doctor", env={**env, **make_gpu_env(H100, fault="803")}, status=1), "version mismatch"
    )


@pytest.mark.parametrize("layout", ["old", "new", "oci"])
def test_check_applies_container_image_layers_and_whiteouts(build_library_bytes, layout, tmp_path):
    incompatible, compatible = (
        build_library_bytes("70-real;80", toolkit="12.4"),
        build_library_bytes("61-real", toolkit="12.4"),
    )
    distribution = {
        f"usr/{SITE}/{name}": data
        for name, data in make_distribution_files("ext", "2.0", {"ext/retained.so": incompatible}).items()
    }
    layers = [
        {
            **distribution,
            "a/deleted.so": incompatible,
            "a/truncated.so": incompatible[:999],
            "./a/replaced.so": incompatible,
            "b/c/emptied.so": incompatible,
            "d/gone.so": incompatible,
        },
        {
            "a/first.so": incompatible,
            "a/linked.so": (tarfile.LNKTYPE, "a/first.so"),
            "a/data.tar.gz": b"\x1f\x8b\x08 not really",
        },
        {},
        {
            "b/new.so": compatible,
            "b/.wh..wh..opq": b"",
            "a/.wh.deleted.so": b"",
            "a/.wh.truncated.so": b"",
            ".wh.d": b"",
            "a/.wh.first.so": b"",
            "a/replaced.so": compatible,
        },
    ]
    path = write_files(tmp_path, {"image.tar": make_container_image(layers, layout)}) / "image.tar"
    options = [path, "--gpus", "TITAN Xp", "--driver", "535.129.03"]
    assert get_verdicts(*options, status=1) == {
        "retained.so": "fails",
        "linked.so": "fails",
        "replaced.so": "runs",
        "new.so": "runs",
    }
    assert (
        check_files(*options)["retained.so"].items()
        >= {"path": f"{path}!usr/{SITE}/ext/retained.so", "package": "ext 2.0"}.items()
    )


def test_check_suggests_compatible_torch_build_or_driver(build_library_bytes, tmp_path):
    old = build_library_bytes("50-real;60-real;70-real;75-real", toolkit="12.4")
    local_tag = {"torch-1.7.1.dist-info/WHEEL": b"Tag: cp38-cp38-linux_x86_64\n"}
    wheel = (
        write_files(tmp_path, {"torch.whl": make_zip(make_torch_files("1.7.1", "10.2", old) | local_tag)}) / "torch.whl"
    )
    assert_output_contains(
        run_cuda_arch("check", wheel, env=make_gpu_env(RTX_3080, driver="12.6"), status=1),
        "torch 1.7.1 fails",
        "--force-reinstall torch",
        "/cu126",
    )
    write_files(tmp_path / SITE, make_torch_files("2.11.0", "13.0", build_library_bytes("75-real;80-real")))
    assert_output_contains(
        run_cuda_arch("check", tmp_path / "lib", "--gpus", "GTX 1080 Ti", status=1), "torch==2.11.0+cu126"
    )
    assert_output_contains(run_cuda_arch("check", tmp_path / "lib", "--gpus", "K80", status=1), "/cu118")
    assert_output_contains(
        run_cuda_arch("check", tmp_path / "lib", "--gpus", "GTX 680", status=1),
        "no current release of PyTorch supports",
    )
    assert_output_contains(
        run_cuda_arch("check", tmp_path / "lib", "--gpus", "A100", "--driver", "12.2", status=1),
        "update the NVIDIA driver to R580",
    )


def test_check_reads_conda_environments_and_packages(build_library_bytes, tmp_path):
    payload = {"lib/libk.so": build_library_bytes("75-real", toolkit="12.4")}
    index = {"info/index.json": json.dumps({"name": "k-lib", "version": "3.1"}).encode()}
    record = json.dumps({"name": "k-lib", "version": "3.1", "files": list(payload)}).encode()
    write_files(
        tmp_path / "env",
        {**payload, "conda-meta/k-lib-3.1-h0_0.json": record, "pkgs/other/libcached.so": payload["lib/libk.so"]},
    )

    def make_tar_zst(files):
        return subprocess.run([require_tool("zstd")], input=make_tar(files), capture_output=True).stdout

    conda = make_zip(
        {"metadata.json": b"{}", "pkg-k.tar.zst": make_tar_zst(payload), "info-k.tar.zst": make_tar_zst(index)},
        zipfile.ZIP_STORED,
    )
    write_files(tmp_path, {"k.conda": conda, "k.tar.bz2": make_tar(payload | index, "bz2")})
    for name, path in [
        ("env", "env/lib/libk.so"),
        ("k.conda", "k.conda!pkg-k.tar.zst!lib/libk.so"),
        ("k.tar.bz2", "k.tar.bz2!lib/libk.so"),
    ]:
        (file,) = check_files(name, "--gpus", "B200", cwd=tmp_path, status=1).values()
        assert (file["path"], file["package"]) == (path, "k-lib 3.1")
        assert file["results"][0]["command"] == "conda install --update-specs k-lib 'cuda-version>=12.8'"


def test_check_exempts_per_gpu_and_per_cuda_version_variants(build_library_bytes, tmp_path):
    cubins = {
        f"fast/cubins/{name}.cubin": compile_kernel(f"{cc}-real", flags=("-cubin",)).read_bytes()
        for name, cc in [("a", 80), ("b", 90)]
    }
    versions = {
        "bnb/libbnb_cuda124.so": build_library_bytes("80-real", toolkit="12.4"),
        "bnb/libbnb_cuda130.so": build_library_bytes("90-real"),
    }
    extra = make_distribution_files(
        "nvidia-cusparselt", "1", {"nvidia/libcusparseLt.so.0": build_library_bytes("80-real;90-real")}
    )
    site = write_files(
        tmp_path / SITE, make_distribution_files("fast", "1", cubins) | make_distribution_files("bnb", "1", versions)
    )
    assert len(run_cuda_arch("check", site, "--gpus", "A100,H100").stdout.splitlines()) <= 5
    assert set(get_verdicts(site, "--gpus", "RTX 5090", status=1).values()) == {"fails"}
    assert (
        get_verdicts(site / "fast/cubins/a.cubin", site / "fast/cubins/b.cubin", "--gpus", "H100", status=1)["a.cubin"]
        == "fails"
    )
    write_files(site, make_torch_files("2.9.0", "13.0", build_library_bytes("75-real;80-real")) | extra)
    assert get_verdicts(site, "--gpus", "A100", status=1)["libbnb_cuda130.so"] == "fails"
    assert get_verdicts(site, "--gpus", "T4")["libcusparseLt.so.0"] == "partial"


def test_streamed_member_has_same_results_as_file_on_disk(tmp_path):
    padding_object = compile_kernel(
        "80-real", "padding", source='asm(".section .rodata; .fill 20000000, 1, 7; .text");\n'
    )
    objects = [padding_object, compile_kernel("80", "part0", flags=("-dc",)), compile_kernel("80-real")]
    path = link_with_nvcc(tmp_path / "big.so", objects, flags=["-arch=sm_80"])
    write_files(tmp_path, {"big.whl": make_zip({"big.so": path.read_bytes()})})
    for gpus, driver in [("7.5,8.6,9.0", ""), ("8.0", "12.4")]:
        on_disk, streamed = (
            check_files(each, "--gpus", gpus, "--driver", driver, status=1)["big.so"]
            for each in [path, tmp_path / "big.whl"]
        )
        for result in on_disk["results"] + streamed["results"]:
            del result["reason"]
        assert (streamed["images"], streamed["results"]) == (on_disk["images"], on_disk["results"])


def test_check_visits_linked_file_once(tmp_path):
    path = build_library(tmp_path / "env/z/real.so", "86")
    (tmp_path / "env/a.so").symlink_to(path)
    (tmp_path / "env/z/same.so").hardlink_to(path)
    (tmp_path / "env/z/loop").symlink_to(tmp_path / "env")
    (tmp_path / "env/up").symlink_to(build_library(tmp_path / "outside.so", "75-real").parent)
    (tmp_path / "env/self").symlink_to("self")
    assert list(check_files(tmp_path / "env", "--gpus", "8.6", status=0)) == ["real.so"]


def test_check_exits_2_for_truncated_or_corrupt_archive(build_library_bytes, tmp_path):
    files = {"a.so": build_library_bytes("86"), "b.so": build_library_bytes("86")}
    rng = random.Random(2)
    complete_archives = {
        "x.whl": make_zip(files),
        "x.tar.bz2": make_tar(files, "bz2"),
        "x.tar": make_container_image([files], "old").rstrip(b"\0"),
    }
    for name, data in complete_archives.items():
        for size in [len(data) - 30, *rng.sample(range(600, len(data) - 30), 6)]:
            assert_output_contains(
                run_cuda_arch("check", write_files(tmp_path, {name: data[:size]}) / name, "--gpus", "8.6", status=2),
                name,
            )
    between_members = make_tar(files)[: 512 + (len(files["a.so"]) + 511) // 512 * 512]
    assert_output_contains(
        run_cuda_arch("check", write_files(tmp_path, {"x.tar": between_members}) / "x.tar", "--gpus", "8.6", status=2),
        "the end-of-archive marker is missing",
    )
    corrupt_wheel = bytearray(make_zip(files, zipfile.ZIP_STORED))
    corrupt_wheel[5000] ^= 1
    assert list(check_files(write_files(tmp_path, {"x.whl": corrupt_wheel}) / "x.whl", "--gpus", "8.6", status=2)) == [
        "b.so"
    ]


def test_input_limits_apply_within_memory_and_cpu_rlimits(build_library_bytes, tmp_path):
    nested = make_zip({"a.so": build_library_bytes("86")})
    for depth in range(2, 8):
        nested = make_zip({"inner.zip": nested})
        write_files(tmp_path, {f"{depth}.zip": nested})
    assert get_verdicts(tmp_path / "5.zip", "--gpus", "8.6", status=0) == {"a.so": "runs"}
    huge = tarfile.TarInfo("huge.so")
    huge.size = 1 << 40
    write_files(
        tmp_path, {"bomb.whl": make_zip({"inner.tar": huge.tobuf(tarfile.GNU_FORMAT) + build_library_bytes("86")})}
    )
    for name, expected_text in [
        ("7.zip", "nested more than 5 deep"),
        ("bomb.whl", "the extracted size exceeds the limit"),
    ]:
        assert_output_contains(
            run_command(
                "prlimit",
                f"--data={256 << 20}",
                "--cpu=10",
                CUDA_ARCH,
                "check",
                tmp_path / name,
                "--gpus",
                "8.6",
                status=2,
            ),
            expected_text,
        )
    endless = r'yes | tr "y\n" "\0\0" | prlimit --data=268435456 --cpu=10 "$0" fleet'
    assert_output_contains(run_command("sh", "-c", endless, CUDA_ARCH, status=2), "binary")
