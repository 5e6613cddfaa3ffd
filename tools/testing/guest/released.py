# SPDX-License-Identifier: GPL-2.0
"""Build parts of the released version from the checkout's history."""

import shutil
from pathlib import Path

import pytest

from harness import build, host
from harness.guest import Guest

COMMIT = "26e3dd4"


def _unpack(directory: Path) -> None:
    archive = directory / "release.tar"
    host.run(["git", "-C", host.CHECKOUT, "archive", "-o", archive, COMMIT])
    host.run(["tar", "-xf", archive, "-C", directory])
    archive.unlink()


def _need_history() -> None:
    try:
        host.run(["git", "-C", host.CHECKOUT, "cat-file", "-e",
                  f"{COMMIT}^{{commit}}"])
    except (host.CommandFailed, FileNotFoundError):
        pytest.skip(f"git finds no commit {COMMIT} here: the checkout is "
                    "shallow or an export, or git is not installed")


def _share(guest: Guest, file: Path) -> str:
    """Give the guest a copy of file, and return its path there."""
    shutil.copy(file, guest.share)
    return f"/run/share/{file.name}"


def _share_module(guest: Guest, module: Path) -> str:
    """Like _share(), without the debug information, which is slow to read."""
    host.run([f"{guest.kernel.tool_prefix}strip", "--strip-debug", "-o",
              guest.share / module.name, module])
    return f"/run/share/{module.name}"


def kprof(guest: Guest) -> str:
    """Return the guest's path of the released kprof."""
    def fill(directory: Path) -> None:
        _unpack(directory)
        host.run(["make", "-s", host.JOBS, "-C", directory / "tools/kprof",
                  "CFLAGS=-O0"])

    _need_history()
    tree = host.cached(build.workspace(f"{COMMIT}-tools"), fill)
    return _share(guest, tree / "tools/kprof/kprof")


def module(guest: Guest) -> str:
    """Return the guest's path of the released prof_metrics.ko."""
    def fill(directory: Path) -> None:
        _unpack(directory)
        build.kbuild(guest.kernel, directory)

    _need_history()
    tree = host.cached(build.workspace(f"{COMMIT}-{guest.kernel.identity}"),
                       fill)
    return _share_module(guest, tree / "prof_metrics.ko")


def client(guest: Guest, scratch: Path) -> str:
    """Return the guest's path of the released example, built in scratch.

    It gets the released prof_metrics.h, and the Module.symvers of the module
    that it is to be loaded with.
    """
    _need_history()
    _unpack(scratch)
    directory = scratch / "examples/client"
    build.kbuild(guest.kernel, directory, f"KCFLAGS=-I{scratch}/include",
                 f"KBUILD_EXTRA_SYMBOLS={guest.build.sources}/Module.symvers")
    return _share_module(guest, directory / "prof_example.ko")
