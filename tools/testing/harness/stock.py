# SPDX-License-Identifier: GPL-2.0
"""Debian's kernels, unpacked into the cache and never installed."""

import re
import shutil
from pathlib import Path

from . import host
from .archive import Archive, host_release, sources
from .kernel import Kernel

NAMES = ("6.1", "6.12", "6.12-rt", "7.3", "arm64", "7.3-arm64")

# No guest has such hardware, and depmod is several times quicker without.
_UNUSED_MODULES = (
    "sound", "drivers/comedi", "drivers/gpu", "drivers/hid", "drivers/hwmon",
    "drivers/iio", "drivers/infiniband", "drivers/input", "drivers/media",
    "drivers/net/ethernet", "drivers/net/wireless", "drivers/platform",
    "drivers/scsi", "drivers/staging", "drivers/usb")

_TOOLCHAIN = ("base-files,bash,binutils,coreutils,dash,diffutils,findutils,"
              "grep,libc-bin,libelf1t64,libssl3t64,make,mawk,pahole,sed")
_COMPILERS = {"amd64": "gcc-14", "arm64": "gcc-14-aarch64-linux-gnu"}


def _arch(name: str) -> str:
    return "arm64" if name.endswith("arm64") else "amd64"


def _origin(name: str) -> tuple[str, str]:
    """Return a kernel's suite, and its meta-packages' common suffix."""
    if name == "6.1":
        return "bookworm", "amd64"
    if name.startswith("7.3"):
        return "trixie-backports", _arch(name)
    suite = host_release()
    flavour = {"6.12": "amd64", "6.12-rt": "rt-amd64", "arm64": "arm64"}[name]
    return suite, f"6.12-{flavour}" if suite == "bookworm" else flavour


def _parts(archive: Archive, package: str) -> set[str]:
    """Return package and the packages of the same kernel that it needs."""
    parts = {package}
    for needed in archive.depends(package):
        if re.match(r"linux-(image|binary|modules|base|headers|kbuild)-\d",
                    needed):
            parts |= _parts(archive, needed)
    return parts


def _packages(archive: Archive, suite: str, suffix: str) -> list[str]:
    """Return what to unpack, starting with a package that has the version."""
    if not suite.endswith("-backports"):
        return [f"linux-image-{suffix}", f"linux-headers-{suffix}"]
    # The meta-packages wait for a signed image, which can be weeks behind.
    prefix = "linux-binary-unsigned-"
    releases = [name.removeprefix(prefix) for name in archive.names(prefix)
                if re.fullmatch(rf"{prefix}[^-]+-{suffix}", name)]
    if not releases:
        raise host.HarnessError(f"{suite} has no package {prefix}*-{suffix}")
    newest = max(releases, key=lambda release:
                 [int(number) for number in re.findall(r"\d+", release)])
    return [f"linux-{part}-{newest}"
            for part in ("binary-unsigned", "modules", "headers")]


def _headers(root: Path) -> Path:
    return next(root.glob("usr/src/linux-headers-*/.config")).parent


def _modules(root: Path) -> Path:
    return next(root.glob("lib/modules/*/kernel")).parent


def _unpack(archive: Archive, suite: str, suffix: str, root: Path) -> None:
    parts = {part for package in _packages(archive, suite, suffix)
             for part in _parts(archive, package)}
    # Kbuild's own programs run on the host, whatever the kernel is for.
    kbuild = {part for part in parts if part.startswith("linux-kbuild")}
    archive.unpack(sorted(parts - kbuild), root)
    Archive(suite).unpack(sorted(kbuild), root)

    makefile = _headers(root) / "Makefile"
    makefile.write_text(
        makefile.read_text().replace("/usr/src/", f"{root}/usr/src/"))

    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")
    modules = _modules(root)
    for unused in _UNUSED_MODULES:
        shutil.rmtree(modules / "kernel" / unused, ignore_errors=True)
    host.run(["depmod", "-b", root, modules.name])


def unpacked(release: str, packages: str, root: Path) -> Path:
    """Return root, which has release's packages and all that they need."""
    def fill(root: Path) -> None:
        with host.progress(f"Unpacking Debian {release} into {root}"):
            tar = root / "root.tar"
            host.run(["mmdebstrap", "--variant=extract", "--mode=chrootless",
                      f"--include={packages}", release, tar,
                      *sources(release)])
            host.run(["tar", "-xf", tar, "-C", root, "--exclude=./dev"])
            tar.unlink()
            (root / "dev").mkdir(exist_ok=True)
            (root / "usr/bin/awk").symlink_to("mawk")

    host.require("foreign")
    return host.cached(root, fill)


def _toolchain(release: str, arch: str) -> tuple[str, ...]:
    """Return a command prefix that enters a root with release's compiler."""
    root = unpacked(release, f"{_TOOLCHAIN},{_COMPILERS[arch]}",
                    host.CACHE / "toolchains" / f"{release}-{arch}")
    return ("bwrap", "--bind", str(root), "/", "--proc", "/proc",
            "--dev", "/dev", "--tmpfs", "/tmp",
            "--bind", str(host.CACHE), str(host.CACHE), "--chdir", "/")


def get(name: str) -> Kernel:
    suite, suffix = _origin(name)
    arch = _arch(name)
    archive = Archive(suite, arch)

    def fill(root: Path) -> None:
        with host.progress(f"Fetching Debian's kernel {name}"):
            _unpack(archive, suite, suffix, root)

    host.require("build", *(["arm64"] if arch == "arm64" else []))
    root = host.cached_version(
        host.CACHE / "kernels" / f"debian-{name}",
        lambda: archive.version(_packages(archive, suite, suffix)[0]), fill)
    too_new = suite.startswith("trixie") and host_release() == "bookworm"
    image = [*root.glob("boot/vmlinuz-*"), *_modules(root).glob("vmlinuz*")][0]
    return Kernel(name, arch, image, _headers(root), _modules(root).parent,
                  _toolchain("trixie", arch) if too_new else ())
