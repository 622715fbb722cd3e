"""The Windows builds of CMake and nvcc under Wine, with a mock Visual Studio.

MinGW emulates cl. The mock MSBuild parses the project files, runs their custom build steps and post-build events
with cmd.exe, and generates their GPU code with the Windows builds of ptxas and fatbinary.
"""

import re
import shutil
import threading
import time
from xml.etree import ElementTree

from support.tools import SOURCE, TOOLS, find_nvcc, make_gpu_env, require_tool, run_command

SDK = "10.0.22621.0"
MSVC = "14.39.33519"
KITS = r"HKLM\SOFTWARE\{}Microsoft\Windows Kits\Installed Roots"


def to_windows_path(path):
    return f"Z:{path}"


def to_unix_path(text, directory):
    return directory / re.sub("^[zZ]:", "", text.replace("\\", "/"))


def run_mingw(*arguments, **options):
    flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", "-static"]
    return run_command(require_tool("x86_64-w64-mingw32-g++-posix"), *flags, *arguments, **options)


class VisualStudio:
    def __init__(self, directory):
        self.directory = directory
        self.instance = directory / "Visual Studio"
        self.kit = directory / "Windows Kits"
        self.cuda = directory / "cuda"
        self.gpu_env = {}
        self.is_running = True
        tools = self.instance / "VC/Tools/MSVC" / MSVC
        parts = [f"Include/{SDK}/{part}" for part in ["ucrt", "um", "shared"]] + [
            f"Lib/{SDK}/{part}/x64" for part in ["ucrt", "um"]
        ]
        integration = self.cuda / "extras/visual_studio_integration/MSBuildExtensions"
        for path in [
            tools / "include",
            tools / "lib/x64",
            directory / "relay",
            integration,
            *(self.kit / part for part in parts),
        ]:
            path.mkdir(parents=True)
        (self.kit / f"Include/{SDK}/um/windows.h").touch()
        (self.instance / "VC/Auxiliary/Build").mkdir(parents=True)
        (self.instance / "VC/Auxiliary/Build/Microsoft.VCToolsVersion.default.txt").write_text(f"{MSVC}\n")
        (integration / "CUDA 13.0.props").touch()
        (self.cuda / "bin").symlink_to(require_tool(TOOLS / "windows/nvidia/cu13/bin"))
        run_mingw(SOURCE / "tests/mocks/relay.cpp", "-o", directory / "relay.exe")
        for executable in [tools / "bin/Hostx64/x64/cl.exe", self.instance / "MSBuild/Current/Bin/amd64/MSBuild.exe"]:
            executable.parent.mkdir(parents=True)
            shutil.copy(directory / "relay.exe", executable)
        # As on many machines, only the 32-bit registry view has the SDK's path.
        for view, root in [("", directory), ("WOW6432Node\\", self.kit)]:
            self.run_wine("reg", "add", KITS.format(view), "/v", "KitsRoot10", "/d", to_windows_path(root), "/f")
        threading.Thread(target=self.serve_requests, daemon=True).start()

    def run_wine(self, *command, **options):
        env = {"WINEPREFIX": TOOLS / "wine", "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "nvcuda=n"}
        env |= {**make_gpu_env(), **self.gpu_env, "MOCK_RELAY": to_windows_path(self.directory / "relay")}
        return run_command(require_tool("wine"), *command, env=env, **options)

    def run_cmake(self, *arguments, executable="cmake", **options):
        return self.run_wine(require_tool(TOOLS / f"windows/cmake/data/bin/{executable}.exe"), *arguments, **options)

    def configure(self, project, *options, **kwargs):
        # Identifying the compiler would need Microsoft's headers.
        compiler_variables = {
            "": to_windows_path(self.cuda / "bin/nvcc.exe"),
            "_ID": "NVIDIA",
            "_VERSION": "13.0.88",
            "_ID_RUN": 1,
            "_FORCED": 1,
        }
        definitions = [f"-DCMAKE_CUDA_COMPILER{name}={value}" for name, value in compiler_variables.items()]
        definitions += ["-DCMAKE_CUDA_STANDARD_COMPUTED_DEFAULT=17", "-DCMAKE_CUDA_EXTENSIONS_COMPUTED_DEFAULT=OFF"]
        definitions += [
            "-DCMAKE_CUDA_SIMULATE_ID=MSVC",
            "-DCMAKE_CUDA_SIMULATE_VERSION=19.39",
            "-DCMAKE_CUDA_COMPILER_ARCHITECTURE_ID=x64",
        ]
        verbose = "#$ LIBRARIES= /LIBPATH:lib\n#$ link.exe /LIBPATH:lib a.obj\n#$ cicc -arch compute_75\n"
        initial_cache = project.write_file(
            "initial_cache.cmake", f'set(CMAKE_CUDA_COMPILER_PRODUCED_OUTPUT [[{verbose}]] CACHE INTERNAL "")'
        )
        generator = [
            "-C",
            to_windows_path(initial_cache),
            "-G",
            "Visual Studio 17 2022",
            "-A",
            "x64",
            "-T",
            f"cuda={to_windows_path(self.cuda)}",
        ]
        generator.append(f"-DCMAKE_GENERATOR_INSTANCE={to_windows_path(self.instance)},version=17.9.0.0")
        return self.run_cmake(
            "-S",
            to_windows_path(project.source),
            "-B",
            to_windows_path(project.binary),
            *generator,
            *definitions,
            *options,
            **kwargs,
        )

    def serve_requests(self):
        while self.is_running:
            for request in list(self.directory.glob("relay/*/request")):
                lines = request.read_text().split("\n")
                request.unlink()
                threading.Thread(target=self.handle_request, args=(request.parent, lines), daemon=True).start()
            time.sleep(0.02)

    def handle_request(self, job, lines):
        directory, executable, *arguments = lines
        emulate = self.emulate_msbuild if "msbuild" in executable.lower() else self.emulate_cl
        try:
            text = "0\n" + emulate(to_unix_path(directory, self.directory), arguments)
        except Exception as error:
            text = f"2\n{error}"
        (job / "response.tmp").write_text(text)
        (job / "response.tmp").rename(job / "response")

    def emulate_cl(self, directory, arguments):
        def get_option_values(option):
            return [argument.removeprefix(option) for argument in arguments if argument.startswith(option)]

        search_paths = [
            to_unix_path(argument, directory) for argument in get_option_values("/I") + get_option_values("/LIBPATH:")
        ]
        assert any("ucrt" in path.parts for path in search_paths) and all(path.is_dir() for path in search_paths), (
            f"fatal error C1083: {search_paths}"
        )
        if "/c" in arguments:
            return run_mingw(
                "-I.", "-c", *get_option_values("/Tp"), "-o", *get_option_values("/Fo"), cwd=directory
            ).text
        return run_mingw(
            *(argument for argument in arguments if argument.endswith(".obj")),
            "-o",
            *get_option_values("/Fe"),
            cwd=directory,
        ).text

    def emulate_msbuild(self, directory, arguments):
        if "VCTargetsPath.vcxproj" in arguments:
            return f"  VCTargetsPath={to_windows_path(self.instance)}\n"
        return self.build_project(to_unix_path(arguments[0], directory), set())

    def build_project(self, file, visited):
        """Builds the Debug configuration of `file` after its project references. Returns the build log."""
        if file in visited or file.stem == "ZERO_CHECK":
            return ""
        visited.add(file)
        root = ElementTree.parse(file).getroot()
        log = "".join(
            self.build_project(to_unix_path(other.get("Include"), file.parent), visited)
            for other in root.findall(".//{*}ProjectReference[@Include]")
        )
        steps = [
            {part.tag.partition("}")[2]: part.text for part in step if "Debug|" in part.get("Condition", "")}
            for step in root.findall(".//{*}CustomBuild")
        ]
        for step in sorted(steps, key=lambda step: ".obj" not in step["Outputs"]):
            if "generate.stamp" not in step["Outputs"] and not to_unix_path(step["Outputs"], file.parent).exists():
                log += self.run_script(step["Command"], file.parent)
        debug = next(group for group in root.findall("{*}ItemDefinitionGroup") if "Debug|" in group.get("Condition"))
        sources = [
            to_unix_path(source.get("Include"), file.parent) for source in root.findall(".//{*}CudaCompile[@Include]")
        ]
        if sources:
            self.link_executable(
                file.parent / "Debug" / f"{file.stem}.exe",
                sources,
                debug.findtext("{*}CudaCompile/{*}AdditionalOptions"),
            )
        return log + self.run_script(debug.findtext("{*}PostBuildEvent/{*}Command") or "", file.parent)

    def run_script(self, text, directory):
        (directory / "step.cmd").write_text(
            f"@echo off\n{text}\n:VCEnd\nexit /b %errorlevel%\n".replace("$(Configuration)", "Debug"), newline="\r\n"
        )
        return self.run_wine("cmd", "/c", "step.cmd", cwd=directory).text

    def link_executable(self, executable, sources, options):
        """Pads each fatbin, as MSVC's incremental linker does."""
        directory = executable.parent
        directory.mkdir(exist_ok=True)
        assembly = '.section .nv_fatbin,"dr"\n'
        for source in sources:
            images = []
            for kind, cc in sorted(set(re.findall(r"(?<!arch=)(sm|compute)_(\d+)", options))):
                run_command(find_nvcc(), "-ptx", f"-arch=compute_{cc}", source, "-o", f"{cc}.ptx", cwd=directory)
                if kind == "sm":
                    self.run_wine(
                        self.cuda / "bin/ptxas.exe", f"-arch=sm_{cc}", f"{cc}.ptx", "-o", f"{cc}.cubin", cwd=directory
                    )
                images.append(
                    f"--image3=kind=elf,sm={cc},file={cc}.cubin"
                    if kind == "sm"
                    else f"--image3=kind=ptx,sm={cc},file={cc}.ptx"
                )
            self.run_wine(
                self.cuda / "bin/fatbinary.exe", f"--create={source.stem}.fatbin", "-64", *images, cwd=directory
            )
            padding_size = (directory / f"{source.stem}.fatbin").stat().st_size // 5 + 256
            assembly += f'.incbin "{source.stem}.fatbin"\n.zero {padding_size}\n.balign 8\n'
        (directory / "gpu.s").write_text(assembly)
        (directory / "main.cpp").write_text("int main() {}\n")
        run_mingw("main.cpp", "gpu.s", "-o", executable, cwd=directory)
