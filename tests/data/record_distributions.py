"""Regenerates distributions/*.csv, the input of unit/recorded_distributions_test.cpp, from published wheels.

The wheels are WHEEL_DIRECTORY/NAME==VERSION/*.whl. They are only read, by `cuda-arch list` and `cuda-arch check`.

architecture_sets.csv has one row per (distribution, file, role, image set), in order of first occurrence in the file,
because `excuse` is that of the first incompatible fatbin:
  platform       the host code's, or `standalone` for a cubin, fatbin or PTX file
  kernel_groups  opaque IDs: files of one distribution that have the same ID have a kernel name in common
  fatbin_count   the fatbins that `check` evaluates, or the device-link outputs (role `linked`)
  ptx_version    the highest in these fatbins
  compression    `zstd` if any of their images uses it: no other algorithm has a minimum driver version

verdicts.csv has one row per (distribution, file), and VERDICT or VERDICT:EXCUSE per compute capability, with no driver
version specified.
"""

import argparse
import csv
import json
import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

COMPUTE_CAPABILITIES = ["6.1", "7.0", "7.5", "8.0", "8.6", "8.9", "9.0", "10.0", "12.0"]
# No JSON key has kernel names. `reason` has them for a GPU that no image supports.
UNSUPPORTED_COMPUTE_CAPABILITY = "3.0"
# A distribution with more standalone files is reduced to SAMPLE_COUNT files per (image sets, verdicts).
MAX_STANDALONE_COUNT = 40
SAMPLE_COUNT = 2
# As in verify/compatibility/variant_name.cpp: a tag such as sm_90a or cuda124.
VARIANT_TAG = re.compile(r"(?<![a-z])(?:compute|cuda|arch|sm|cu|cc)[_-]?\d{2,}[af]?")
SET_COLUMNS = ["platform", "kernel_groups", "role", "fatbin_count", "images", "ptx_version", "compression"]

JsonObject = dict[str, Any]


@dataclass(frozen=True)
class ArchitectureSet:
    role: str
    fatbin_count: int
    images: str
    ptx_version: str
    compression: str


@dataclass
class DistributionFile:
    path: str
    platform: str
    architecture_sets: tuple[ArchitectureSet, ...]
    verdicts: tuple[str, ...]
    kernel_names: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class WheelReader:
    executable: Path
    wheel: Path
    cache_directory: Path | None

    def read_report(self, suffix: str, *arguments: str) -> dict[str, JsonObject]:
        """Returns the `files` of `cuda-arch ARGUMENTS --json`, by path within the wheel."""
        cache_path = self.cache_directory and self.cache_directory / f"{self.wheel.parent.name}{suffix}"
        if cache_path and cache_path.exists():
            text = cache_path.read_text()
        else:
            command = [str(self.executable), *arguments, "--json", str(self.wheel)]
            result = subprocess.run(command, capture_output=True, text=True)
            if result.returncode not in (0, 1):
                raise SystemExit(f"{command} exited with {result.returncode}:\n{result.stderr}")
            text = result.stdout
            if cache_path:
                cache_path.write_text(text)
        return {file["path"].partition(".whl!")[2]: file for file in json.loads(text)["files"]}


def select_fatbins(path: str, fatbins: list[JsonObject], evaluated_count: int) -> list[JsonObject]:
    """Returns the fatbins that `check` evaluates, and the device-link outputs of the relocatable ones."""
    if sum(fatbin["counts"] for fatbin in fatbins) != evaluated_count:
        # Unlike `list`, `check` skips the data sections of an NVIDIA library that has code in its standard sections.
        fatbins = [fatbin for fatbin in fatbins if fatbin["role"] != "embedded"]
    listed_count = sum(fatbin["counts"] for fatbin in fatbins)
    if listed_count != evaluated_count:
        raise SystemExit(f"{path}: `list` counts {listed_count} fatbins, but `check` counts {evaluated_count}")
    has_link_inputs = any(fatbin["counts"] and fatbin["role"] == "relocatable" for fatbin in fatbins)
    return [fatbin for fatbin in fatbins if fatbin["counts"] or (has_link_inputs and fatbin["role"] == "linked")]


def summarize_fatbins(fatbins: list[JsonObject]) -> tuple[ArchitectureSet, ...]:
    groups: defaultdict[tuple[str, str], list[JsonObject]] = defaultdict(list)
    for fatbin in fatbins:
        images = {entry["image"] for entry in fatbin["entries"]}
        ordered = sorted(images, key=lambda image: (int(re.split(r"\D", image)[0]), image))
        groups[fatbin["role"], ";".join(ordered)].append(fatbin)
    architecture_sets = []
    for (role, image_list), members in groups.items():
        entries = [entry for fatbin in members for entry in fatbin["entries"]]
        ptx_version = max((entry["ptx_version"] for entry in entries if entry["ptx_version"]), key=float, default="")
        compression = "zstd" if any(entry["compression"] == "zstd" for entry in entries) else ""
        architecture_sets.append(ArchitectureSet(role, len(members), image_list, ptx_version, compression))
    return tuple(architecture_sets)


def strip_variant_tags(path: str) -> str | None:
    """Returns `path` without the tags in its last two components, or None if they have no tag."""
    components = path.lower().split("/")
    stripped = components[:-2] + [VARIANT_TAG.sub("", component) for component in components[-2:]]
    return "/".join(stripped) if stripped != components else None


def read_files(reader: WheelReader) -> list[DistributionFile]:
    checked = reader.read_report(".json", "check", "--gpus", ",".join(COMPUTE_CAPABILITIES))
    listed = reader.read_report(".list", "list")
    files = []
    for path, report in checked.items():
        results = {result["cc"]: result for result in report["results"]}
        fatbins = select_fatbins(path, listed[path]["containers"], report["results"][0]["containers"])
        is_standalone = not (report["platform"] or fatbins[0]["section"] or fatbins[0]["member"])
        verdicts = tuple(
            ":".join(filter(None, (results[cc]["verdict"], results[cc]["excuse"]))) for cc in COMPUTE_CAPABILITIES
        )
        platform = "standalone" if is_standalone else report["platform"] or ""
        files.append(DistributionFile(path, platform, summarize_fatbins(fatbins), verdicts))
    # The `variant` exemption compares the kernel names of these files only, and only those of the first fatbin.
    candidates = [file for file in files if file.platform == "standalone" or strip_variant_tags(file.path)]
    if len(candidates) > 1:
        rejected = reader.read_report(".kernels", "check", "--gpus", UNSUPPORTED_COMPUTE_CAPABILITY)
        for file in candidates:
            if match := re.search(r"(?:: |\()kernels? ([^;()]+)", rejected[file.path]["results"][0]["reason"]):
                file.kernel_names = match[1].strip().split(", ")
    return files


def get_variant_keys(file: DistributionFile) -> set[str]:
    stripped_path = strip_variant_tags(file.path)
    return {*file.kernel_names, *([f"/{stripped_path}"] if stripped_path else [])}


def sample_files(files: list[DistributionFile]) -> list[DistributionFile]:
    """Drops redundant standalone files, but retains a compatible variant for each `variant` exemption that remains."""
    if sum(file.platform == "standalone" for file in files) <= MAX_STANDALONE_COUNT:
        return files
    counts: Counter[object] = Counter()
    pending = []
    files_by_key = defaultdict(list)
    for file in files:
        signature = (tuple(each.images for each in file.architecture_sets), file.verdicts)
        counts[signature] += 1
        if file.platform != "standalone" or counts[signature] <= SAMPLE_COUNT:
            pending.append(file)
        for key in get_variant_keys(file):
            files_by_key[key].append(file)
    selected_paths = {file.path for file in pending}
    while pending:
        file = pending.pop()
        variants = [variant for key in sorted(get_variant_keys(file)) for variant in files_by_key[key]]
        for index, verdict in enumerate(file.verdicts):
            compatible = [variant for variant in variants if variant.verdicts[index] in ("runs", "jit")]
            if verdict == "partial:variant" and compatible and selected_paths.isdisjoint(v.path for v in compatible):
                selected_paths.add(compatible[0].path)
                pending.append(compatible[0])
    return [file for file in files if file.path in selected_paths]


def assign_kernel_groups(files: list[DistributionFile]) -> defaultdict[str, list[str]]:
    """Returns the group IDs by path. Each distinct set of two or more files with a common kernel is a group."""
    paths_by_kernel = defaultdict(list)
    for file in files:
        for name in file.kernel_names:
            paths_by_kernel[name].append(file.path)
    groups = dict.fromkeys(tuple(paths) for paths in paths_by_kernel.values() if len(paths) > 1)
    ids_by_path = defaultdict(list)
    for index, group in enumerate(groups):
        for path in group:
            ids_by_path[path].append(f"k{index}")
    return ids_by_path


def write_csv(path: Path, rows: list[list[str]]) -> None:
    with path.open("w", newline="") as stream:
        # The unit test splits at commas, so a value that needs quoting is an error.
        csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_NONE).writerows(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wheel_directory", type=Path)
    parser.add_argument("--cuda-arch", type=Path, required=True, help="the executable whose verdicts are recorded")
    parser.add_argument("--output-directory", type=Path, default=Path(__file__).parent / "distributions")
    parser.add_argument("--cache-directory", type=Path, help="stores and reuses the JSON reports of one executable")
    arguments = parser.parse_args()
    wheels = sorted(arguments.wheel_directory.glob("*==*/*.whl"))
    if not wheels:
        parser.error(f"{arguments.wheel_directory} has no NAME==VERSION/*.whl")
    for directory in filter(None, (arguments.output_directory, arguments.cache_directory)):
        directory.mkdir(parents=True, exist_ok=True)

    set_rows = [["distribution", "file", *SET_COLUMNS]]
    verdict_rows = [["distribution", "file", *COMPUTE_CAPABILITIES]]
    for wheel in wheels:
        distribution = wheel.parent.name
        all_files = read_files(WheelReader(arguments.cuda_arch, wheel, arguments.cache_directory))
        files = sample_files(all_files)
        print(f"{distribution}: recorded {len(files)} of {len(all_files)} files with GPU code", flush=True)
        kernel_groups = assign_kernel_groups(files)
        for file in files:
            verdict_rows.append([distribution, file.path, *file.verdicts])
            prefix = [distribution, file.path, file.platform, " ".join(kernel_groups[file.path])]
            set_rows += [
                [*prefix, each.role, str(each.fatbin_count), each.images, each.ptx_version, each.compression]
                for each in file.architecture_sets
            ]
    write_csv(arguments.output_directory / "architecture_sets.csv", set_rows)
    write_csv(arguments.output_directory / "verdicts.csv", verdict_rows)


if __name__ == "__main__":
    main()
