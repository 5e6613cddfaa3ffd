# SPDX-License-Identifier: GPL-2.0
"""Check that C sources include only what their layer may use."""

import dataclasses
import graphlib
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from . import host

# The folders directly below a root, where "." stands for the root's own files.
# Either in order, lowest first, so that each may use all before it; or each
# with the others that it may use. A subfolder belongs to its folder's layer.
Layers = Sequence[str] | Mapping[str, Collection[str]]


@dataclasses.dataclass(frozen=True)
class Include:
    """One #include line. Both paths are relative to the root."""

    source: Path
    line: int
    target: Path


_KPROF_LIBRARIES = ("lib", "model", "view", "live", "source", "export")

TABLE: Mapping[str, Layers] = {
    "module": ("lib", "kcompat", "profile", "engine", "arch", "backend",
               "symbols", "instance", "client", "abi", "."),
    "tools/kprof": {
        "lib": (),
        "model": ("lib",),
        "view": ("lib", "model"),
        "live": ("lib", "model"),
        "source": ("lib", "model"),
        "export": ("lib", "model"),
        "cmd": _KPROF_LIBRARIES,
        "fuzz": (*_KPROF_LIBRARIES, "cmd"),
        ".": ("lib", "cmd"),
    },
}

_INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')


def _allowed_uses(layers: Layers) -> Mapping[str, Collection[str]]:
    if isinstance(layers, Mapping):
        return layers
    return {layer: layers[:place] for place, layer in enumerate(layers)}


def _layer(file: Path) -> str:
    return file.parts[0] if file.parts[1:] else "."


def _includes(root: Path, files: list[Path]) -> Iterator[Include]:
    """Yield the includes that name one of files.

    As the compiler does, look beside the source first and then in the root.
    What is in neither is generated or foreign, and belongs to no layer.
    """
    known = set(files)
    for source in files:
        text = (root / source).read_text(errors="replace")
        for number, line in enumerate(text.split("\n"), 1):
            if not (match := _INCLUDE.match(line)):
                continue
            for base in (root / source.parent, root):
                target = Path(os.path.relpath(base / match[1], root))
                if target in known:
                    yield Include(source, number, target)
                    break


def _cycle(uses: Mapping[str, Collection[str]]) -> str | None:
    """Return one cycle, as "a -> b -> a" where a uses b."""
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return " -> ".join(reversed(error.args[1]))
    return None


def _file_cycles(includes: list[Include]) -> Iterator[str]:
    """Yield a cycle for each layer that has any. x.c and x.h are one file."""
    graphs: dict[str, dict[str, list[str]]] = {}
    for include in includes:
        layer = _layer(include.source)
        user = str(include.source.with_suffix(""))
        used = str(include.target.with_suffix(""))
        if layer == _layer(include.target) and user != used:
            graphs.setdefault(layer, {}).setdefault(user, []).append(used)
    return filter(None, map(_cycle, graphs.values()))


def findings(checkout: Path, name: str, layers: Layers) -> Iterator[str]:
    """Yield a line for each way in which the folder name breaks its layers."""
    root, allowed = checkout / name, _allowed_uses(layers)
    files = sorted(path.relative_to(root) for path in root.rglob("*.[chS]"))
    present = set(map(_layer, files))

    if cycle := _cycle(allowed):
        yield f"{name}: the table of layers has a cycle: {cycle}"
    for layer in sorted(present - set(allowed)):
        yield f"{name}/{layer}: not in the table of layers"
    for layer in sorted(set(allowed) - present):
        yield f"{name}/{layer}: in the table of layers, but has no sources"

    includes = list(_includes(root, files))
    for include in includes:
        user, used = _layer(include.source), _layer(include.target)
        if user in allowed and used != user and used not in allowed[user]:
            yield (f"{name}/{include.source}:{include.line}: {user}/ may not "
                   f"use {include.target}")
    for cycle in _file_cycles(includes):
        yield f"{name}: files include each other: {cycle}"


def check(name: str) -> None:
    """Raise HarnessError unless this root of TABLE keeps to its layers."""
    if found := list(findings(host.CHECKOUT, name, TABLE[name])):
        raise host.HarnessError("\n".join(found))
