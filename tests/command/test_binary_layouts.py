"""Binary layouts that real toolchains produce, other than nvcc's default fatbins."""

import json
import struct

import pytest

from support.inputs import (
    build_library,
    compile_kernel,
    link_with_nvcc,
    make_distribution_files,
    make_zip,
    write_fatbin_assembly,
    write_files,
)
from support.tools import (
    assert_output_contains,
    check_files,
    find_nvcc,
    get_verdicts,
    require_tool,
    run_command,
    run_cuda_arch,
)

TILE_KERNEL = 'extern "C" __tile_global__ void fill(float* x) { *x = 1; }\n'


def get_result(path, gpu, driver="13.5"):
    (file,) = check_files(path, "--gpus", gpu, "--driver", driver).values()
    return file["results"][0]


@pytest.mark.parametrize("option", ["--concat", "--enable-tile"])
@pytest.mark.parametrize("architectures", ["75-real", "80-real;90a-real;100f-real;120"])
def test_concat_and_tile_options_preserve_verdicts(option, architectures):
    gpus = ["--gpus", "7.5,8.6,9.0,10.3,11.0,12.1"]
    plain, other = (
        compile_kernel(architectures, toolkit="13.5", flags=("-c", "-std=c++20", *more)) for more in [(), (option,)]
    )
    expected, actual = (
        [each["verdict"] for each in check_files(path, *gpus)["scale.o"]["results"]] for path in [plain, other]
    )
    assert actual == expected
    assert {"runs", "fails"} <= set(actual)


def test_check_evaluates_tile_kernel():
    path = compile_kernel("80", toolkit="13.5", flags=("-c", "-std=c++20", "--enable-tile"), source=TILE_KERNEL)
    assert [get_result(path, gpu)["verdict"] for gpu in ["7.5", "8.0", "12.0"]] == ["fails", "runs", "jit"]


def test_check_evaluates_ptx_string_constant(tmp_path):
    ptx = compile_kernel("75-virtual", toolkit="12.9", flags=("-ptx",)).read_text()
    source = f"const char ptx[] = {json.dumps(ptx)};\nint cuModuleLoadData(void*, const char*);\n"
    (tmp_path / "host.c").write_text(source + "int start(void* module) { return cuModuleLoadData(module, ptx); }\n")
    run_command("cc", "-shared", "-fPIC", "host.c", "-o", "host.so", cwd=tmp_path)
    assert get_result(tmp_path / "host.so", "8.0", "550.54.14")["error"] == 222
    assert get_result(tmp_path / "host.so", "8.0", "12.9")["verdict"] == "jit"


def test_check_skips_large_padding_between_dll_fatbins(tmp_path):
    source = tmp_path / write_fatbin_assembly(tmp_path, '.nv_fatbin,"dr"', "80-real")
    source.write_text(source.read_text() + '.zero 3000000\n.incbin "kernels.bin"\n')
    run_command(
        require_tool("x86_64-w64-mingw32-g++-posix"), "-shared", "-nostdlib", source, "-o", "a.dll", cwd=tmp_path
    )
    actual = get_result(tmp_path / "a.dll", "8.0")
    assert (actual["verdict"], actual["containers"]) == ("runs", 2)


def test_check_reads_cubin_without_program_headers(tmp_path):
    cubin = bytearray(compile_kernel("100-real", flags=("-cubin",)).read_bytes())
    table = int.from_bytes(cubin[32:40], "little")
    cubin[32:40] = bytes(8)
    cubin[54:58] = bytes(4)
    assert get_result(write_files(tmp_path, {"a.cubin": cubin[:table]}), "10.0")["verdict"] == "runs"


@pytest.mark.parametrize(
    "toolkit,driver,expected", [("12.4", [], "fails"), ("13.0", [], "uncertain"), ("13.2", ["--driver=13.2"], "runs")]
)
def test_discrete_cubin_verdict_on_orin_depends_on_toolkit(toolkit, driver, expected):
    assert get_verdicts(compile_kernel("80-real", toolkit=toolkit), "--gpus", "8.7", *driver) == {"scale.o": expected}


@pytest.mark.parametrize("driver,expected", [("570.26", "uncertain"), ("575.51.03", "jit")])
def test_old_relocatable_ptx_verdict_on_blackwell_depends_on_driver(driver, expected):
    assert (
        get_result(compile_kernel("75-virtual", toolkit="12.4", flags=("-dc",)), "12.0", driver)["verdict"] == expected
    )


def test_report_names_unavailable_sources_for_partial_verdict(tmp_path):
    path = build_library(tmp_path / "a.so", *2 * ["80-real;90-real;120-real"], "90-real;120-real")
    assert_output_contains(run_cuda_arch("check", path, "--gpus", "8.0"), "partial", "Unavailable", "source2")
    assert get_result(path, "8.0")["excuse"] == "newer-gpus"


def test_nvidia_like_file_name_gets_no_exemption(tmp_path):
    build_library(tmp_path / "libcheckpoint_ops.so", "75-real")
    build_library(tmp_path / "libcublas_ops.so", "80-real", "80-real", "75-real")
    assert list(get_verdicts(tmp_path, "--gpus", "8.0", status=1).values()) == ["fails", "fails"]


def test_forward_compatibility_driver_makes_verdict_uncertain(tmp_path):
    build_library(tmp_path / "lib/a.so", "90-real")
    arguments = [tmp_path, "--gpus", "H100", "--driver", "535.129.03"]
    assert get_verdicts(*arguments) == {"a.so": "fails"}
    write_files(tmp_path, {"compat/libcuda.so.580.95.05": b""})
    assert get_verdicts(*arguments) == {"a.so": "uncertain"}


def build_library_with_cubin_arrays(directory, name, *cubins, padding=0, objects=()):
    """Builds a library with cubins as byte arrays, as Triton's ahead-of-time compiler and bin2c generate them."""
    included = "".join(f'.incbin "{compile_kernel(each, flags=("-cubin",))}"\n.ascii "\\177ELF"\n' for each in cubins)
    (directory / "arrays.s").write_text(f".section .rodata\n.zero {padding}\n{included}.zero {padding}\n")
    run_command("cc", "-shared", "-nostdlib", "-Wl,-z,noexecstack", "arrays.s", *objects, "-o", name, cwd=directory)
    return directory / name


@pytest.mark.parametrize("padding", [1, 5_000_003], ids=["small", "streamed"])
def test_check_finds_cubins_outside_fatbins(padding, tmp_path):
    path = build_library_with_cubin_arrays(tmp_path, "a.so", "80-real", "100a-real", padding=padding)
    (tmp_path / "a.zip").write_bytes(make_zip({"a.so": path.read_bytes()}))
    for each in [path, tmp_path / "a.zip"]:
        actual = [get_result(each, gpu)["verdict"] for gpu in ["7.5", "8.6", "10.0", "10.3"]]
        assert actual == ["fails", "partial", "partial", "fails"]
    assert "scale" in get_result(path, "7.5")["reason"]


def test_embedded_old_cubin_fails_beside_compatible_fatbin(tmp_path):
    path = build_library_with_cubin_arrays(tmp_path, "a.so", "75-real", objects=[compile_kernel("75-real;90-real")])
    assert [get_result(path, gpu)["verdict"] for gpu in ["7.5", "9.0"]] == ["runs", "fails"]


@pytest.mark.parametrize("toolkit", ["12.9", "13.0"], ids=["LZ4", "zstd"])
def test_ptx_target_suffix_overrides_fatbin_entry_header(toolkit, tmp_path):
    image = f"--image3=kind=ptx,sm=90,file={compile_kernel('90a-virtual', toolkit=toolkit, flags=('-ptx',))}"
    run_command(
        find_nvcc(toolkit).with_name("fatbinary"), "-64", "--create=a.fatbin", "--compress-all", image, cwd=tmp_path
    )
    assert [get_result(tmp_path / "a.fatbin", gpu)["verdict"] for gpu in ["9.0", "12.0"]] == ["jit", "fails"]


@pytest.mark.parametrize(
    "name,gpu,expected",
    [("flashinfer_cubin", "9.0", "partial"), ("flashinfer_cubin", "7.0", "fails"), ("other", "9.0", "fails")],
)
def test_distribution_with_optional_kernels_is_partial(name, gpu, expected, tmp_path):
    files = make_distribution_files(
        name, "1", {"store/a.cubin": compile_kernel("100a-real", flags=("-cubin",)).read_bytes()}
    )
    assert get_result(write_files(tmp_path, {"a.whl": make_zip(files)}), gpu)["verdict"] == expected


def test_reason_lists_every_exemption_of_partial_verdict(tmp_path):
    path = build_library(tmp_path / "a.so", "75-real;80-real;100-real;120-real", "100-real;120-real", "90a-real")
    assert "newer GPUs, or that code is architecture-specific" in get_result(path, "8.0")["reason"]


def test_streamed_link_stub_is_recognized_after_many_cubins(tmp_path):
    cubin = compile_kernel("90-real", flags=("-cubin",))
    count = (9 << 20) // cubin.stat().st_size
    (tmp_path / "many.s").write_text(f'.section .rodata\n.rept {count}\n.incbin "{cubin}"\n.endr\n')
    run_command("cc", "-c", "-Wa,--noexecstack", "many.s", cwd=tmp_path)
    path = link_with_nvcc(tmp_path / "a.so", [tmp_path / "many.o", compile_kernel("90-real")])
    assert (
        get_result(write_files(tmp_path / "archives", {"a.zip": make_zip({"a.so": path.read_bytes()})}), "9.0")[
            "missing"
        ]
        == 0
    )


def test_check_rejects_many_invalid_cubin_headers_within_timeout(tmp_path):
    header = bytearray(compile_kernel("90-real", flags=("-cubin",)).read_bytes()[:64])
    header[32:48] = bytes(8) + (64).to_bytes(8, "little")
    header[56:64] = struct.pack("<4H", 0, 64, 60000, 1)
    (tmp_path / "invalid.bin").write_bytes(bytes(header) * 100000)
    (tmp_path / "invalid.s").write_text('.section .rodata\n.incbin "invalid.bin"\n')
    run_command("cc", "-c", "invalid.s", cwd=tmp_path)
    assert_output_contains(
        run_cuda_arch("check", tmp_path / "invalid.o", "--gpus", "9.0", status=2, timeout=20),
        "the number of invalid fatbin and cubin headers exceeds the limit",
    )


def test_driver_outside_compat_directory_is_ignored(tmp_path):
    build_library(tmp_path / "a.so", "90-real")
    write_files(tmp_path, {"incompatible/libcuda.so.580.95.05": b""})
    assert get_verdicts(tmp_path, "--gpus", "H100", "--driver", "535.129.03") == {"a.so": "fails"}
