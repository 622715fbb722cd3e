"""Runs each fuzzer with a fixed seed for 4000 inputs, or for CUDA_ARCH_AUTO_FUZZ_SECONDS if that is set."""

import json
import os
import shutil
import tarfile
import zipfile

from command.test_archives import make_rpm
from command.test_fleet import COLLECT_ENV, FLEET, TRUNCATED_TABLE, make_node
from support.inputs import (
    compile_kernel,
    make_container_image,
    make_distribution_files,
    make_tar,
    make_zip,
    write_fatbin_assembly,
    write_files,
)
from support.tools import BUILD, IS_SLOW_RUN, SOURCE, require_tool, run_command


def write_archive_corpus(corpus):
    code = compile_kernel("80-real", flags=("-cubin",)).read_bytes()
    distribution = make_distribution_files("a", "1", {"a/a.cubin": code})
    conda = {"info/index.json": b'{"name": "a", "version": "1"}', "lib/a.cubin": code}
    layers = [
        {**distribution, "b.cubin": (tarfile.LNKTYPE, "a/a.cubin")},
        {"a/.wh.a.cubin": b"", "a/.wh..wh..opq": b""},
    ]
    seeds = [
        make_zip(distribution),
        make_zip({"a.whl": make_zip(distribution, zipfile.ZIP_STORED)}, zipfile.ZIP_STORED),
        make_rpm("./a.cubin", code),
        *(make_tar(conda, compression) for compression in ["", "gz", "bz2", "xz"]),
        *(make_container_image(layers, layout) for layout in ["old", "new", "oci"]),
    ]
    write_files(corpus, {str(i): seed for i, seed in enumerate(seeds)})


def write_binary_corpus(corpus):
    builds = [
        ("-c",),
        ("-dc",),
        ("-c", "--compress-mode=size"),
        ("-c", "-lineinfo", "--compress-mode=speed"),
        ("-fatbin",),
    ]
    for i, flags in enumerate(builds):
        shutil.copy(compile_kernel("80;90a-real", flags=flags), corpus / f"{i}.o")
    for option in ["--concat", "--enable-tile"]:
        shutil.copy(
            compile_kernel("75;80;90a-real", toolkit="13.5", flags=("-c", "-std=c++20", option)), corpus / option[2:]
        )
    shutil.copy(compile_kernel("86-real", flags=("-cubin",)), corpus / "cubin")
    shutil.copy(compile_kernel("86-virtual", flags=("-ptx",)), corpus / "ptx")
    run_command("ar", "rcs", "archive", "0.o", "1.o", cwd=corpus)
    run_command("c++", "-shared", "0.o", "-o", "library", cwd=corpus)
    (corpus / "text.s").write_text(
        '.section .rodata\n.incbin "ptx"\n.byte 0\n.asciz "cuModuleLoadData"\n.incbin "cubin"\n'
    )
    run_command("c++", "-shared", "-nostdlib", "text.s", "-o", "text", cwd=corpus)
    for option in ["-c", "-shared"]:
        source = write_fatbin_assembly(corpus, '.nv_fatbin,"dr"', "80-real")
        run_command(
            require_tool("x86_64-w64-mingw32-g++-posix"),
            option,
            "-s",
            "-nostdlib",
            source,
            "-o",
            f"windows{option}.x",
            cwd=corpus,
        )


def write_fleet_corpus(corpus):
    nodes = json.dumps(
        {"items": [make_node("a", {"nvidia.com/gpu.product": "NVIDIA-L4", "nvidia.com/gpu.compute.major": "8"}, "1")]}
    )
    slurm = [
        "NODELIST GRES FEATURES\ng1 gpu:a100:4(S:0-1) ib\n",
        "NodeName=g1\n   Gres=gpu:2\n   AvailableFeatures=t4\n",
    ]
    warning = "Found GPU0 Tesla T4 which is of cuda capability 7.5.\nA100 with CUDA capability sm_80 is"
    for i, text in enumerate(
        [TRUNCATED_TABLE + COLLECT_ENV, FLEET, 'title\nname;cc\n"T4";7,5\n', nodes, *slurm, warning]
    ):
        (corpus / str(i)).write_text(text)


def write_list_corpus(corpus):
    lists = [
        "8.6+PTX 90a;10.0f,86-virtual",
        "portable;Ampere;8.0+;@f",
        "RTX 3080,aws:g5.xlarge,azure:Standard_NC6s_v3,A10...",
    ]
    for i, text in enumerate([*lists, "$<$<COMPILE_LANGUAGE:CUDA>:-gencode=arch=compute_80,code=[sm_80]> -arch sm_75"]):
        (corpus / str(i)).write_text(text)


def test_fuzzers_find_no_crash(tmp_path):
    require_tool("clang++-22")
    directory = BUILD / "tests/fuzzers"
    seconds = os.environ.get("CUDA_ARCH_AUTO_FUZZ_SECONDS")
    run_command("cmake", "--preset", "fuzz", "-B", directory, cwd=SOURCE)
    run_command("cmake", "--build", directory, "--target", "fuzzers")
    for name, seed in [
        ("archive", write_archive_corpus),
        ("binary", write_binary_corpus),
        ("fleet", write_fleet_corpus),
        ("list", write_list_corpus),
    ]:
        (tmp_path / name).mkdir()
        seed(tmp_path / name)
        length = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", f"-runs={4000 if IS_SLOW_RUN else 1000}"]
        result = run_command(
            directory / f"bin/fuzz_{name}", *length, "-timeout=20", "-malloc_limit_mb=256", name, cwd=tmp_path
        )
        assert "Done" in result.stderr.splitlines()[-1]
