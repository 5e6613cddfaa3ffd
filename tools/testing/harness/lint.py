# SPDX-License-Identifier: GPL-2.0
"""What "make lint" runs."""

import functools
import re
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import build, host, kernels, layers, source
from .tally import Tally

# A check raises HarnessError with its findings.
Check = tuple[str, Callable[[], object]]

_TEST_DIRECTORIES = ("tools/testing/guest/", "tools/testing/host/")

# kprof has to define __printf() itself, and checkpatch takes its VEC(type)
# declarations for statements.
_KPROF_IGNORES = ("--ignore", "PREFER_DEFINED_ATTRIBUTE_MACRO,LINE_SPACING")


def _every_file() -> list[str]:
    """Return the checkout's files, less what .gitignore names."""
    copy = build.workspace("lint")
    with host.locked(copy):
        build.sync(copy)
        return sorted(str(path.relative_to(copy)) for path in copy.rglob("*")
                      if path.is_file())


def _head(file: str) -> str:
    with open(host.CHECKOUT / file, errors="replace") as text:
        return text.read(200)


def _language(file: str) -> str | None:
    by_suffix = {".c": "c", ".h": "c", ".S": "c", ".py": "python",
                 ".sh": "shell", ".bash": "shell"}
    if language := by_suffix.get(Path(file).suffix):
        return language
    if re.match(r"#!.*python", _head(file)):
        return "python"
    return "shell" if re.match(r"#!.*\b(ba)?sh\b", _head(file)) else None


def _tool(*command: str | Path) -> Callable[[], str]:
    return functools.partial(host.run, command, host.CHECKOUT)


def _spdx(files: list[str]) -> None:
    bare = [file for file in files
            if "SPDX-License-Identifier:" not in _head(file)]
    if bare:
        raise host.HarnessError("no SPDX line in: " + " ".join(bare))


def _sparse() -> None:
    examples = [str(kbuild.parent.relative_to(host.CHECKOUT))
                for kbuild in host.CHECKOUT.glob("examples/**/Kbuild")]
    build.check(kernels.get(kernels.DEFAULT), [".", *examples], "C=2",
                "CF=-Wsparse-error")


def _checks(files: list[str]) -> Iterator[Check]:
    c, python, shell = ([file for file in files if _language(file) == language]
                        for language in ("c", "python", "shell"))
    typed = [file for file in python if not file.startswith(_TEST_DIRECTORIES)]

    yield "SPDX", functools.partial(_spdx, c + python + shell)
    for root in layers.TABLE:
        if any(file.startswith(f"{root}/") for file in c):
            yield f"layers of {root}", functools.partial(layers.check, root)
    if any(file.startswith(("module/", "include/", "examples/"))
           for file in c):
        yield "sparse and -Werror", _sparse
    if typed:
        yield "mypy", _tool(sys.executable, "-m", "mypy", "--cache-dir",
                            build.workspace("mypy"), *typed)
    if python:
        yield "flake8", _tool(sys.executable, "-m", "flake8", *python)
    if shell:
        yield "shellcheck", _tool("shellcheck", "--format=gcc", *shell)
    if c:
        scripts = source.tree() / "scripts"
        yield "kernel-doc", _tool(scripts / "kernel-doc", "-none", "-Werror",
                                  *c)
        for file in c:
            ignored = _KPROF_IGNORES if file.startswith("tools/kprof/") else ()
            yield f"checkpatch {file}", _tool(scripts / "checkpatch.pl",
                                              *ignored, "--file", file)


def _findings(check: Check) -> str | None:
    try:
        check[1]()
    except host.CommandFailed as error:
        return f"{check[0]} FAILED:\n{error.output.rstrip()}"
    except host.HarnessError as error:
        return f"{check[0]} FAILED:\n{error}"
    return None


def run(chosen: list[Path]) -> Tally:
    """Check the chosen files and directories, or else all of the checkout."""
    host.require("build", "lint")
    every = _every_file()
    files = set() if chosen else set(every)
    for path in chosen:
        within = {file for file in every
                  if (host.CHECKOUT / file).is_relative_to(path.resolve())}
        if not within:
            raise host.HarnessError(f"{path} is no file of the checkout")
        files |= within

    tally = Tally()
    with ThreadPoolExecutor(host.CPUS) as pool:
        for findings in pool.map(_findings, _checks(sorted(files))):
            if findings:
                print(findings, flush=True)
                tally.failed += 1
            else:
                tally.passed += 1
    return tally
