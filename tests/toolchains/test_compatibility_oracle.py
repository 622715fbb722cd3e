"""Compares the compatibility rule with nvJitLink, which selects a fatbin's image as a driver does but needs no GPU."""

import ctypes
import re

import pytest

from support.tools import check_files, find_nvcc, run_command

FATBIN = 4
# (GPU, image) pairs for which nvJitLink and NVIDIA's documentation differ. The product follows the documentation.
EXCEPTIONS = {
    # This nvJitLink rejects the cubin of an earlier member of the GPU's family.
    "12.9": {(103, "100"), (103, "100f"), (121, "120"), (121, "120f")},
    # This nvJitLink accepts Jetson cubins on a discrete GPU, which is undocumented.
    "13.2": {(89, "87"), (89, "88")},
    # Both differences occur: 10.7 is the newest member of its family.
    "13.5": {(89, "87"), (89, "88"), (107, "100"), (107, "100f"), (107, "103"), (107, "103f")},
}


def can_link(linker, gpu, fatbin):
    handle = ctypes.c_void_p()
    options = (ctypes.c_char_p * 1)(f"-arch=sm_{gpu}{'a' if gpu >= 90 else ''}".encode())
    assert linker.nvJitLinkCreate(ctypes.byref(handle), 1, options) == 0
    is_accepted = linker.nvJitLinkAddData(handle, FATBIN, fatbin, ctypes.c_size_t(len(fatbin)), b"image") == 0
    size = ctypes.c_size_t()
    is_accepted = is_accepted and linker.nvJitLinkComplete(handle) == 0
    is_accepted = is_accepted and linker.nvJitLinkGetLinkedCubinSize(handle, ctypes.byref(size)) == 0
    cubin = ctypes.create_string_buffer(size.value)
    is_accepted = is_accepted and linker.nvJitLinkGetLinkedCubin(handle, cubin) == 0 and b"marker_kernel" in cubin.raw
    linker.nvJitLinkDestroy(ctypes.byref(handle))
    return is_accepted


def create_fatbin(tools, directory, image):
    version = re.search(r"^\.version .*", (directory / "empty.ptx").read_text(), re.M)[0]
    ptx = f"{version}\n.target sm_{image}\n.address_size 64\n.visible .entry marker_kernel() {{ ret; }}\n"
    (directory / "a.ptx").write_text(ptx)
    run_command(tools / "ptxas", "-c", f"-arch=sm_{image}", "a.ptx", "-o", "a.cubin", cwd=directory)
    entry = f"--image3=kind=elf,sm={image},file=a.cubin"
    run_command(tools / "fatbinary", "-64", "--device-c", f"--create={image}.fatbin", entry, cwd=directory)
    return directory / f"{image}.fatbin"


@pytest.mark.parametrize("toolkit", ["12.4", "12.9", "13.0", "13.2", "13.5"])
def test_verdicts_match_nvjitlink_for_every_gpu_and_cubin(toolkit, tmp_path):
    tools = find_nvcc(toolkit).resolve().parent
    linker = ctypes.CDLL(min(tools.parent.glob("**/lib*/libnvJitLink.so.*")))
    (tmp_path / "empty.cu").touch()
    run_command(tools / "nvcc", "-ptx", "empty.cu", cwd=tmp_path)
    images = set(re.findall(r"'sm_(\d+[af]?)'", run_command(tools / "nvcc", "--help").stdout))
    gpus = sorted(int(image) for image in images if image.isdigit())
    paths = {image: create_fatbin(tools, tmp_path, image) for image in images}
    reports = check_files(*paths.values(), "--gpus", ",".join(f"{gpu / 10}" for gpu in gpus), "--driver", toolkit)
    differences = set()
    for image, path in paths.items():
        for gpu, result in zip(gpus, reports[path.name]["results"], strict=True):
            if result["verdict"] == ("fails" if can_link(linker, gpu, path.read_bytes()) else "runs"):
                differences.add((gpu, image))
    assert len(gpus) > 10
    assert differences == EXCEPTIONS.get(toolkit, set())
