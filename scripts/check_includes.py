"""Fails unless includes point one way: down the layers, and in no cycle among the folders of one layer."""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePath

MAY_INCLUDE: dict[str, set[str]] = {
    "model": set(),
    "recommender": {"model"},
    "updater": {"model"},
    "platform": {"model"},
    "cluster": {"model", "platform"},
    "controller": {"model", "recommender", "updater", "platform", "cluster"},
    "cli": {"model", "recommender", "updater", "platform", "cluster", "controller"},
}


def includes(root: Path) -> Iterator[tuple[PurePath, PurePath]]:
    for layer in MAY_INCLUDE:
        for path in sorted((root / layer).rglob("*")):
            if path.suffix in (".h", ".cpp"):
                for included in re.findall(r'^\s*#\s*include\s*"([^"]+)"', path.read_text(), re.MULTILINE):
                    yield path.relative_to(root), PurePath(included)


def problems(root: Path) -> Iterator[str]:
    siblings: dict[str, set[str]] = defaultdict(set)
    for source, included in includes(root):
        layer = source.parts[0]
        if included.parts[0] not in {layer, *MAY_INCLUDE[layer]} or ".." in included.parts:
            yield f"{source} may not include {included}"
        elif len(source.parts) > 2 and len(included.parts) > 2 and source.parts[:2] != included.parts[:2]:
            siblings["/".join(source.parts[:2])].add("/".join(included.parts[:2]))
    try:
        graphlib.TopologicalSorter(siblings).prepare()
    except graphlib.CycleError as error:
        yield "these folders include each other: " + " -> ".join(reversed(error.args[1]))


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(__file__).parent.parent)) or None)
