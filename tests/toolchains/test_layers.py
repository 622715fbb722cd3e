"""The include graph follows the layers of CONTRIBUTING.md, and so has no cycle."""

import re

from support.tools import SOURCE

# A directory may include only itself and the rows listed before its row.
LAYERS = [
    ["probe"],
    ["verify"],
    ["cli/util"],
    ["cli/process", "cli/preload", "cli/archives", "cli/distributions", "cli/fleet"],
    ["cli/scan", "cli/matrix"],
    ["cli/fixes", "cli/report"],
    ["cli/build"],
    ["cli/commands"],
]
ROWS = {directory: row for row, directories in enumerate(LAYERS) for directory in directories}


def get_layer(path):
    return re.match(r"cli/\w+|\w+", path)[0]


def test_directory_includes_only_lower_layers():
    assert {f"cli/{path.name}" for path in (SOURCE / "cli").iterdir() if path.is_dir()} <= set(ROWS)
    edges = {
        (layer, get_layer(included))
        for layer in ROWS
        for path in (SOURCE / layer).rglob("*")
        if path.suffix in (".h", ".cpp")
        for included in re.findall(r'(?m)^#include "([^"]+)"', path.read_text())
    }
    assert len(edges) > 25
    assert {(source, target) for source, target in edges if source != target and ROWS[target] >= ROWS[source]} == set()
