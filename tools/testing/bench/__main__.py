# SPDX-License-Identifier: GPL-2.0
"""Measure the profiler, and compare the figures with their targets.

The exit status is 1 if a target is missed or a part fails.
"""

import argparse
import dataclasses
import importlib
import json
import pkgutil
import sys
import time
from pathlib import Path

from harness import kernels
from harness.host import HarnessError

from .framework import HOST, PARTS, Bench, Figure, Part


def _import_parts() -> None:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not module.name.startswith("_"):
            importlib.import_module(f"{__package__}.{module.name}")


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench ARGS=...",
                                     description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART",
                        help="by default, all")
    parser.add_argument("-k", "--kernel", dest="kernels", metavar="NAME,...",
                        type=lambda text: text.split(","),
                        help="in place of each part's own kernels")
    parser.add_argument("-o", "--option", dest="options", action="append",
                        default=[], metavar="NAME[=VALUE]",
                        type=lambda text: text.partition("=")[::2],
                        help="set an option of a part")
    parser.add_argument("-l", "--list", action="store_true",
                        help="list the parts, their kernels and options")
    parser.add_argument("--json", type=argparse.FileType("w"), metavar="FILE",
                        help="also write the figures there")
    arguments = parser.parse_args()
    arguments.options = dict(arguments.options)
    options = [name for part in PARTS.values() for name in part.options]
    for kind, chosen, known in (("part", arguments.parts, list(PARTS)),
                                ("option", arguments.options, options),
                                ("kernel", arguments.kernels, kernels.NAMES)):
        for name in chosen or ():
            if name not in known:
                parser.error(f"no {kind} is called {name!r}; there are: "
                             f"{', '.join(known)}")
    return arguments


def _run(part: Part, kernel: str, options: dict[str, str],
         figures: list[Figure]) -> bool:
    """Add a part's figures to the list, and say whether it ran to its end."""
    print(f"\n{part.name} on {kernel}: {part.summary}", flush=True)
    bench = Bench(part.name, kernel, options)
    try:
        part.run(bench)
    except (HarnessError, OSError) as error:
        print(f"  FAILED: {error}", flush=True)
        return False
    finally:
        figures += bench.figures
    return True


def _summarise(figures: list[Figure], failed: list[str],
               seconds: float) -> bool:
    missed = [figure for figure in figures if not figure.met]
    targets = sum(bool(figure.target) for figure in figures)
    print()
    for figure in missed:
        print(f"{figure.part} on {figure.kernel}:\n{figure}")
    for name in failed:
        print(f"{name}: FAILED")
    print(f"{targets - len(missed)} targets met, {len(missed)} missed, "
          f"{len(failed)} parts failed, in {seconds:.0f} s")
    return not missed and not failed


def main() -> int:
    _import_parts()
    arguments = _parse_arguments()
    parts = [PARTS[name] for name in arguments.parts or PARTS]
    if arguments.list:
        for part in parts:
            print(f"{part.name:<12} {','.join(part.kernels):<23} "
                  f"{part.summary}")
            for name, meaning in part.options.items():
                print(f"{'':<15}-o {name:<19}{meaning}")
        return 0

    start = time.monotonic()
    figures: list[Figure] = []
    failed = []
    for part in parts:
        chosen = None if HOST in part.kernels else arguments.kernels
        for kernel in chosen or part.kernels:
            if not _run(part, kernel, arguments.options, figures):
                failed.append(f"{part.name} on {kernel}")
    if arguments.json:
        with arguments.json as file:
            json.dump([{**dataclasses.asdict(figure), "met": figure.met,
                        "unit": figure.unit.value} for figure in figures],
                      file, indent=1)
    return 0 if _summarise(figures, failed, time.monotonic() - start) else 1


if __name__ == "__main__":
    sys.exit(main())
