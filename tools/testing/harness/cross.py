# SPDX-License-Identifier: GPL-2.0
"""Debian's libraries for arm64, against which kprof is cross-compiled."""

import os
import re
from pathlib import Path

from . import host
from .archive import Archive, host_release

_TRIPLET = "aarch64-linux-gnu"


def _libraries() -> list[str]:
    """Return the development packages that kprof needs on the host."""
    lists = (host.TESTING / "packages").glob("tools*.txt")
    return sorted({name for path in lists for name in
                   re.findall(r"^\S+-dev$", path.read_text(), re.M)})


def _root() -> Path:
    def fill(root: Path) -> None:
        archive = Archive(host_release(), "arm64")
        with host.progress("Fetching kprof's libraries for arm64"):
            archive.unpack(archive.closure(_libraries()), root)
        for link in root.rglob("*"):
            if link.is_symlink() and link.readlink().is_absolute():
                target = root / link.readlink().relative_to("/")
                link.unlink()
                link.symlink_to(os.path.relpath(target, link.parent))

    return host.cached(
        host.CACHE / "toolchains" / f"arm64-{host.digest(*_libraries())}",
        fill)


def make(directory: Path) -> None:
    """Build kprof so that a guest finds its libraries under /host."""
    root = _root()
    places = [root / top / _TRIPLET for top in ("lib", "usr/lib")]
    loader = next(root.glob(f"**/{_TRIPLET}/ld-linux-aarch64.so.1"))
    link = [f"--dynamic-linker=/host{loader}", "--disable-new-dtags",
            *(f"-rpath=/host{place},-rpath-link={place}" for place in places)]
    host.run(["env", f"PKG_CONFIG_SYSROOT_DIR={root}",
              f"PKG_CONFIG_LIBDIR={places[1]}/pkgconfig",
              "make", "-s", host.JOBS, "-C", directory,
              f"CC={_TRIPLET}-gcc --sysroot={root}",
              f"LDFLAGS=-Wl,{','.join(link)}"])
