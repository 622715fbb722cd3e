"""Archive formats, and the reporting of files that cannot be inspected."""

import gzip
import hashlib
import json
import os
import struct
import tarfile

import pytest

from support.inputs import (
    build_library,
    compile_kernel,
    create_static_library,
    make_container_image,
    make_distribution_files,
    make_tar,
    make_zip,
    write_files,
)
from support.tools import assert_output_contains, check_files, get_verdicts, run_command, run_cuda_arch


@pytest.fixture
def old_library(tmp_path_factory):
    return build_library(tmp_path_factory.mktemp("library") / "old.so", "75-real").read_bytes()


def make_rpm(name, data):
    def make_cpio_member(path, content):
        fields = [1, 0o100644, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(path) + 1, 0]
        member_header = b"070701" + "".join(f"{field:08x}" for field in fields).encode() + path.encode() + b"\0"
        return member_header + bytes(-len(member_header) % 4) + content + bytes(-len(content) % 4)

    header = b"\x8e\xad\xe8\x01" + bytes(4) + struct.pack(">II", 0, 8) + bytes(8)
    return (
        b"\xed\xab\xee\xdb\3".ljust(96, b"\0")
        + 2 * header
        + gzip.compress(make_cpio_member(name, data) + make_cpio_member("TRAILER!!!", b""))
    )


def split_in_half(data):
    return data[: len(data) // 2], data[len(data) // 2 :]


ARCHIVE_WRITERS = {
    "a.jar": lambda data: make_zip({"old.so": data}),
    "a.egg": lambda data: make_zip({"old.so": data}),
    "a.txz": lambda data: make_tar({"old.so": data}, "xz"),
    "a.rpm": lambda data: make_rpm("./usr/lib/old.so", data),
    "old.so.gz": gzip.compress,
    "joined.tgz": lambda data: b"".join(map(gzip.compress, split_in_half(make_tar({"old.so": data})))),
}


@pytest.mark.parametrize("name", ARCHIVE_WRITERS)
def test_check_reads_each_archive_format_in_directory(name, old_library, tmp_path):
    assert get_verdicts(
        write_files(tmp_path, {name: ARCHIVE_WRITERS[name](old_library)}), "--gpus", "8.0", status=1
    ) == {"old.so": "fails"}


@pytest.mark.parametrize("offset", [14, 3000], ids=["the checksum", "the stream"])
def test_check_exits_2_for_flipped_bit_in_wheel_member(offset, old_library, tmp_path):
    data = bytearray(make_zip({"old.so": old_library + bytes(1 << 20)}))
    data[offset] ^= 1
    assert_output_contains(
        run_cuda_arch("check", write_files(tmp_path, {"a.whl": data}), "--gpus", "7.5", status=2),
        "old.so",
        "truncated or corrupt file",
    )


def test_check_reads_debian_package(old_library, tmp_path):
    control = b"Package: old\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: none\n"
    write_files(tmp_path / "tree", {"DEBIAN/control": control, "usr/lib/old.so": old_library})
    run_command("dpkg-deb", "--build", "tree", "old.deb", cwd=tmp_path)
    assert get_verdicts(tmp_path / "old.deb", "--gpus", "8.0", status=1) == {"old.so": "fails"}


def test_check_merges_layers_of_oci_directory(old_library, tmp_path):
    (tmp_path / "image.tar").write_bytes(
        make_container_image([{"gone.so": old_library, "old.so": old_library}, {".wh.gone.so": b""}], "oci")
    )
    directory = write_files(tmp_path / "image", {"oci-layout": b"{}"})
    run_command("tar", "xf", "../image.tar", cwd=directory)
    assert get_verdicts(directory, "--gpus", "8.0", status=1) == {"old.so": "fails"}


def test_check_reports_each_platform_of_container_image(old_library, tmp_path):
    files = {}

    def add_blob(data):
        files[f"blobs/sha256/{hashlib.sha256(data).hexdigest()}"] = data
        return {"digest": f"sha256:{hashlib.sha256(data).hexdigest()}"}

    manifests = []
    for processor, data in [
        ("amd64", old_library),
        ("arm64", build_library(tmp_path / "new.so", "80-real").read_bytes()),
    ]:
        manifest = json.dumps({"schemaVersion": 2, "layers": [add_blob(make_tar({"a.so": data}))]}).encode()
        manifests.append(add_blob(manifest) | {"platform": {"os": "linux", "architecture": processor}})
    (tmp_path / "two.tar").write_bytes(make_tar(files | {"index.json": json.dumps({"manifests": manifests}).encode()}))
    report = json.loads(run_cuda_arch("check", "--json", tmp_path / "two.tar", "--gpus", "8.0", status=1).stdout)
    found = {file["path"].split("!")[1]: file["results"][0]["verdict"] for file in report["files"]}
    assert found == {"linux/amd64": "fails", "linux/arm64": "runs"}


def test_x86_wheel_fails_on_aarch64_gpu(tmp_path):
    files = make_distribution_files(
        "a", "1", dict.fromkeys(["a.so", "b.so"], build_library(tmp_path / "a.so", "120-real").read_bytes())
    )
    (tmp_path / "a.whl").write_bytes(make_zip(files))
    result = run_cuda_arch("check", tmp_path / "a.whl", "--gpus", "GB10", status=1)
    assert_output_contains(result, "linux-x86_64", "aarch64")
    assert result.text.count("fix:") == 1
    assert get_verdicts(tmp_path / "a.whl", "--gpus", "12.1") == {"a.so": "runs", "b.so": "runs"}


def test_large_relocatable_archive_in_tar_has_same_verdicts_as_on_disk(tmp_path):
    (tmp_path / "pad.s").write_text(".data\n.zero 9000000\n")
    run_command("cc", "-c", "pad.s", cwd=tmp_path)
    path = create_static_library(tmp_path / "a.a", tmp_path / "pad.o", compile_kernel("80", flags=("-dc",)))
    (tmp_path / "a.tar").write_bytes(make_tar({"a.a": path.read_bytes()}))
    on_disk, archived = (
        check_files(tmp_path / name, "--gpus", "7.5,8.0,9.0")["a.a"]["results"] for name in ["a.a", "a.tar"]
    )
    assert [each["verdict"] for each in archived] == [each["verdict"] for each in on_disk] == ["fails", "runs", "jit"]


def test_check_resolves_many_hard_links_to_deleted_file_within_timeout(old_library, tmp_path):
    links = {f"gone/{i}": (tarfile.LNKTYPE, "gone/old.so") for i in range(30000)}
    layers = [{"gone/old.so": old_library, **links, "kept.so": (tarfile.LNKTYPE, "gone/old.so")}, {".wh.gone": b""}]
    (tmp_path / "image.tar").write_bytes(make_container_image(layers, "new"))
    assert get_verdicts(tmp_path / "image.tar", "--gpus", "8.0", timeout=20) == {"kept.so": "fails"}


def test_check_counts_and_lists_skipped_files(old_library, tmp_path):
    write_files(tmp_path, {"image.tar": b"", "page.tar.gz": b"<!DOCTYPE html>\n", "libcupti.so.13": old_library})
    os.symlink("nowhere", tmp_path / "dangling.so")
    assert_output_contains(run_cuda_arch("check", tmp_path, "--gpus", "8.0"), "4 files were skipped")
    names = [path.name for path in tmp_path.iterdir()]
    assert_output_contains(
        run_cuda_arch("check", tmp_path, "--gpus", "8.0", "--verbose", "--strict", status=1), *names, "No GPU code"
    )
    assert get_verdicts(tmp_path / "libcupti.so.13", "--gpus", "8.0") == {"libcupti.so.13": "fails"}
