"""A suggested command removes only generated files, and no output contains a credential or a control character."""

import json
import os
import shlex
import unicodedata

import pytest

from support.inputs import build_library, compile_kernel, make_distribution_files, make_tar, write_files
from support.project import make_params
from support.tools import H100, assert_output_contains, check_files, make_gpu_env, run_command, run_cuda_arch

SOURCES = {"op.cu": b"source", "notes/todo.txt": b"notes"}


@pytest.fixture
def old_library(tmp_path_factory):
    return build_library(tmp_path_factory.mktemp("library") / "x", "80-real").read_bytes()


def make_torch_extension(name, old_library):
    """Returns the files that torch.utils.cpp_extension.load writes."""
    manifest = f"cflags = -DTORCH_EXTENSION_NAME={name} -fPIC\nbuild op.cuda.o: cuda_compile /src/op.cu\n"
    manifest += f"build {name}.so: link op.cuda.o\ndefault {name}.so\n"
    objects = {"op.cuda.o": compile_kernel("80-real").read_bytes(), f"{name}.so": old_library}
    return {**objects, "build.ninja": manifest.encode(), ".ninja_log": b"# ninja log v5\n"}


def list_files(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if not path.is_dir()}


def get_commands(*arguments, **options):
    files = check_files(*arguments, "--gpus", "H100", status=1, **options).values()
    return {result["command"] for file in files for result in file["results"]}


@pytest.mark.parametrize("parent", ["cache", "-a b", "it's\n\x1b\u202e", os.fsdecode(b"\xff")], ids=ascii)
def test_removal_deletes_exactly_one_torch_cache_entry(parent, old_library, tmp_path):
    write_files(tmp_path / parent / "fused", make_torch_extension("fused", old_library))
    write_files(tmp_path / parent, {"other/main.cpp": b"source"})
    (command,) = get_commands(".", cwd=tmp_path)
    run_command("bash", "-c", command, cwd="/")
    assert [path.name for path in (tmp_path / parent).iterdir()] == ["other"]


@pytest.mark.parametrize("directory_name", ["fused", "project"])
def test_removal_preserves_sources_in_torch_build_directory(directory_name, old_library, tmp_path):
    directory = write_files(tmp_path / directory_name, make_torch_extension("fused", old_library) | SOURCES)
    (command,) = get_commands(tmp_path)
    run_command("sh", "-c", command)
    assert list_files(directory) == {*SOURCES, "build.ninja", ".ninja_log"}


@pytest.mark.parametrize(
    ("directory", "cache"),
    [("pytorch_extensions", ""), ("torch_extensions/op", ""), ("ext-project", "ext"), (".", "."), ("src", ".")],
)
def test_removal_is_not_suggested_for_cache_like_directory_name(directory, cache, old_library, tmp_path):
    write_files(tmp_path / directory, {"op.so": old_library, "build.ninja": b"build op.so: link\n", **SOURCES})
    env = {"HOME": tmp_path, "TORCH_EXTENSIONS_DIR": tmp_path / cache if cache else ""}
    assert get_commands(tmp_path, env=env) == {None}


def make_local_install(url, old_library, **fields):
    direct_url = json.dumps({"url": url, **fields}).encode()
    return make_distribution_files("ext", "1", {"ext.so": old_library}) | {
        "ext-1.dist-info/direct_url.json": direct_url
    }


def test_command_is_not_suggested_for_archive_member(old_library, tmp_path):
    entry = write_files(tmp_path / "torch_extensions/fused", make_torch_extension("fused", old_library))
    members = {f"{entry}/{name}": data for name, data in make_torch_extension("fused", old_library).items()}
    members |= make_local_install(tmp_path.as_uri(), old_library, dir_info={})
    write_files(tmp_path, {"image.tar": make_tar(members)})
    assert get_commands(tmp_path / "image.tar") == {None}


def test_rebuild_removes_only_setuptools_binaries(old_library, tmp_path):
    temporary, staged = "build/temp.linux-x86_64-cpython-311", "build/lib.linux-x86_64-cpython-311"
    kept = ["build/lib.rs", "build/temp.data/results.csv", f"{staged}/ext/__init__.py"]
    generated = {f"{temporary}/src/op.o": compile_kernel("80-real").read_bytes(), f"{staged}/ext/_C.so": old_library}
    source = write_files(tmp_path / "source", dict.fromkeys(kept, b"text") | generated)
    write_files(source, {"build/lib.vendor/libv.so": old_library})
    write_files(tmp_path / "env", make_local_install(source.as_uri(), old_library, dir_info={}))
    (command,) = get_commands(tmp_path / "env")
    run_command("sh", "-c", command.partition(" && ")[0])
    assert list_files(source) == {*kept, "build/lib.vendor/libv.so"}


@pytest.mark.parametrize("name", ["--index-url=x", "../x", "x @ file:///y"])
def test_command_is_not_suggested_for_invalid_distribution_name(name, old_library, tmp_path):
    metadata = {"ext-1.dist-info/METADATA": f"Name: {name}\nVersion: 1\n".encode()}
    wheel = {"ext-1.dist-info/WHEEL": b"Tag: cp311-cp311-linux_x86_64\n"}
    write_files(tmp_path, make_distribution_files("ext", "1", {"ext.so": old_library}) | metadata | wheel)
    assert get_commands(tmp_path) == {None}


def make_triton_entry(key, architecture):
    group = json.dumps({"child_paths": {"add.cubin": f"/elsewhere/{key}/add.cubin"}}).encode()
    return {
        f"{key}/add.cubin": compile_kernel(architecture, flags=("-cubin",)).read_bytes(),
        f"{key}/__grp__add.json": group,
    }


@pytest.mark.parametrize("is_archived", [False, True])
def test_triton_cache_for_two_gpus_passes(is_archived, tmp_path):
    files = make_triton_entry("A", "80-real") | make_triton_entry("B", "90-real")
    write_files(tmp_path, {"cache.tar": make_tar(files)} if is_archived else files)
    report = json.loads(run_cuda_arch("check", tmp_path, "--gpus", "H100", "--json").stdout)
    results = [(file["results"][0]["verdict"], file["results"][0]["fix"]) for file in report["files"]]
    assert results == [("partial", None), ("runs", None)]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        (".triton/cache/KEY/op.so", 0),
        (".cache/flashinfer/0.6/80/cached_ops/op/op.so", 0),
        (".cupy/kernel_cache/op.so", 0),
        (f"anywhere/ab/cab{'x' * 49}.so", 0),
        ("my.cache/flashinfer/op.so", 1),
        (".cache/torch_extensions/py311_cu130/op/op.so", 1),
    ],
)
def test_cache_is_exempt_only_if_keyed_by_architecture(path, status, old_library, tmp_path):
    write_files(tmp_path, {path: old_library})
    result = run_cuda_arch("check", tmp_path, "--gpus", "H100", status=status)
    assert ("rm -" in result.text) == ("torch_extensions" in path)
    loaded = run_cuda_arch("run", "--gpus", "H100", "--", "env", f"LD_PRELOAD={tmp_path / path}", "false", status=1)
    assert_output_contains(loaded, ".so fails")


URLS = {
    "query": ("https://example.com/e.tar.gz?private_token=SECRET", "https://example.com/e.tar.gz?private_token=****"),
    "password": ("https://me:SECRET@example.com/e.zip", "https://****@example.com/e.zip"),
    "token as user": ("https://SECRET@example.com/e.zip", "https://****@example.com/e.zip"),
    "password with a slash": ("https://me:SECRET/x@y@example.com/e.zip", "https://****@example.com/e.zip"),
    "bare query": ("https://example.com/e.zip?SECRET==#k=SECRET", "https://example.com/e.zip?****#k=****"),
    "token in the path": ("https://example.com/t/SECRET/e.zip", "https://example.com/t/****/e.zip"),
    "ssh user": ("ssh://git@example.com:22/e", "ssh://git@example.com:22/e"),
    "variable": ("https://${TOKEN}@example.com/e.zip", "https://${TOKEN}@example.com/e.zip"),
}


@pytest.mark.parametrize(("url", "expected"), make_params(URLS))
def test_credentials_are_redacted(url, expected, old_library, tmp_path):
    write_files(tmp_path, make_local_install(url, old_library, archive_info={}))
    (command,) = get_commands(tmp_path)
    assert shlex.split(command)[-1] == expected
    for arguments in [["check"], ["check", "-v"], ["doctor"], ["doctor", "--json"], ["list"], ["supports"]]:
        assert "SECRET" not in run_cuda_arch(*arguments, tmp_path, env=make_gpu_env(H100), status=None).text


CONTROLS = "\x1b[2J\x07\u009b2J\u202e\u2066\u2028"


@pytest.mark.parametrize(
    "command", ["check", "check -v", "check --json", "doctor", "list", "list --json", "supports", "supports --json"]
)
def test_control_characters_are_escaped(command, old_library, tmp_path):
    directory = tmp_path / f"d{CONTROLS}"
    files = {f"a{CONTROLS}.so": old_library, f"truncated{CONTROLS}.so": old_library[:999], f"x{CONTROLS}.whl": b"text"}
    distribution = make_distribution_files(f"p{CONTROLS}", f"1{CONTROLS}", {f"b{CONTROLS}.so": old_library})
    write_files(directory, {**files, "a.tar": make_tar(files | distribution), "truncated.tar": make_tar(files)[:2000]})
    text = run_cuda_arch(*command.split(), directory, directory / "missing", env=make_gpu_env(H100), status=2).text
    assert {each for each in text if unicodedata.category(each) in ("Cc", "Cf", "Zl")} == {"\n"}
    assert r"\u009b2J\u202e" in text


def test_json_preserves_name_with_control_characters(old_library, tmp_path):
    write_files(tmp_path, {f"a{CONTROLS}.so": old_library})
    assert list(check_files(tmp_path, "--gpus", "H100")) == [f"a{CONTROLS}.so"]
