"""Test inputs. Compiled files are created on first use and cached in the build tree."""

import hashlib
import io
import json
import os
import tarfile
import zipfile

from support.project import make_kernel_source
from support.tools import BUILD, find_nvcc, run_command


def make_gencode_flags(architectures):
    flags = []
    for entry in architectures.split(";"):
        arch, _, kind = entry.partition("-")
        for code in {"real": ["sm"], "virtual": ["compute"], "lto": ["lto"], "": ["sm", "compute"]}[kind]:
            flags.append(f"-gencode=arch=compute_{arch},code={code}_{arch}")
    return flags


def compile_kernel(architectures, name="scale", toolkit="13.0", flags=("-c",), source=None):
    source = make_kernel_source(name) if source is None else source
    key = hashlib.sha256(repr((architectures, name, toolkit, flags, source)).encode()).hexdigest()[:16]
    directory = BUILD / "tests/inputs" / key
    if not (directory / f"{name}.o").exists():
        staging_directory = directory / str(os.getpid())
        staging_directory.mkdir(parents=True, exist_ok=True)
        (staging_directory / f"{name}.cu").write_text(source)
        run_command(
            find_nvcc(toolkit),
            *flags,
            "-Xcompiler=-fPIC",
            *make_gencode_flags(architectures),
            f"{name}.cu",
            "-o",
            "out",
            cwd=staging_directory,
        )
        (staging_directory / "out").rename(directory / f"{name}.o")
    return directory / f"{name}.o"


def link_with_nvcc(path, objects, toolkit="13.0", flags=()):
    """Links a shared library. nvcc adds a device-link stub for its default architecture."""
    path.parent.mkdir(parents=True, exist_ok=True)
    run_command(find_nvcc(toolkit), "-shared", "-Xcompiler=-fPIC", *flags, *objects, "-o", path)
    return path


def build_library(path, *architectures, toolkit="13.0"):
    """Builds a shared library with one fatbin for each list in `architectures`. Returns `path`."""
    objects = [compile_kernel(each, f"source{i}", toolkit) for i, each in enumerate(architectures)]
    linked = objects[0].parent / (hashlib.sha256(repr(architectures).encode()).hexdigest()[:16] + ".so")
    if not linked.exists():
        link_with_nvcc(linked.with_suffix(f".{os.getpid()}"), objects, toolkit).rename(linked)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(linked.read_bytes())
    return path


def create_static_library(path, *objects):
    path.parent.mkdir(parents=True, exist_ok=True)
    run_command("ar", "rcs", path, *objects)
    return path


def link_with_host_compiler(path, *inputs):
    """Links a shared library with the host compiler and the static CUDA runtime. Returns `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    runtime = next(find_nvcc().resolve().parents[1].glob("**/libcudart_static.a"))
    run_command(
        "c++", "-shared", "-fPIC", f"-Wl,-soname,{path.name}", "-Wl,--no-as-needed", *inputs, runtime, "-o", path
    )
    return path


def write_fatbin_assembly(directory, section, architectures):
    """Writes an assembly file that embeds a fatbin in `section`, for hosts without an nvcc. Returns its name."""
    (directory / "kernels.bin").write_bytes(compile_kernel(architectures, flags=("-fatbin",)).read_bytes())
    (directory / "embed.s").write_text(f'.section {section}\n.incbin "kernels.bin"\n')
    return "embed.s"


def make_distribution_files(name, version, files):
    """Returns `files` plus the .dist-info files of a wheel or an installed distribution."""
    info = f"{name.replace('-', '_')}-{version}.dist-info"
    record = "".join(f'"{path}",sha256=x,1\r\n' for path in files)
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n\nName: not this\n"
    return {**files, f"{info}/METADATA": metadata.encode(), f"{info}/RECORD": record.encode()}


def write_files(directory, files):
    for name, data in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(data)
    return directory


def make_zip(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def make_tar(files, compression=""):
    """Each value of `files` is the member's bytes, or (tarfile.SYMTYPE or LNKTYPE, target)."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            if isinstance(data, tuple):
                info.type, info.linkname = data
                archive.addfile(info)
            else:
                info.size = len(data)
                archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def make_container_image(layers, layout):
    """`layout` is that of `docker save` before version 25 ("old") or since ("new"), or a plain OCI archive ("oci")."""

    def compute_digest(data):
        return hashlib.sha256(data).hexdigest()

    blobs = [make_tar(layer, "" if layout == "old" else "gz") for layer in layers]
    names = [
        f"{compute_digest(blob)}/layer.tar" if layout == "old" else f"blobs/sha256/{compute_digest(blob)}"
        for blob in blobs
    ]
    files = dict(sorted(zip(names, blobs, strict=True)))
    if layout == "oci":
        manifest = json.dumps(
            {"schemaVersion": 2, "layers": [{"digest": f"sha256:{compute_digest(b)}"} for b in blobs]}
        )
        files[f"blobs/sha256/{compute_digest(manifest.encode())}"] = manifest.encode()
        index = {"schemaVersion": 2, "manifests": [{"digest": f"sha256:{compute_digest(manifest.encode())}"}]}
        files["index.json"] = json.dumps(index).encode()
    else:
        files["manifest.json"] = json.dumps([{"RepoTags": ["app:1"], "Layers": names}]).encode()
    return make_tar(files)
