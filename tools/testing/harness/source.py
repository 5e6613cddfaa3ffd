# SPDX-License-Identifier: GPL-2.0
"""Debian's sources of Linux, and the kernels built from them."""

import functools
import re
import shutil
from pathlib import Path

from . import host
from .archive import Archive, host_release
from .kernel import Kernel

NAMES = ("debug", "profiler", "frame-pointer", "clang", "hz1000")

# Live patches came to arm64 after Linux 6.12, which the others are built from.
_FROM_NEWEST = ("hz1000",)
_FRAGMENTS = {
    "uml": ("base", "uml"),
    "silicon": ("silicon",),
    "debug": ("base", "qemu", "debug"),
    "profiler": ("base", "qemu"),
    "frame-pointer": ("base", "qemu", "frame-pointer"),
    "clang": ("base", "qemu", "clang"),
    "hz1000": ("base", "qemu", "hz1000"),
}
# The kernels that the host's GCC does not build: the list of packages for each
# one's compiler, and what make needs for the kernel and for its modules.
_COMPILERS = {
    "clang": ("clang", "LLVM=-19"),
    "hz1000": ("arm64", "ARCH=arm64", "CROSS_COMPILE=aarch64-linux-gnu-"),
}
# The kernels that are User Mode Linux, and what make needs for each.
_UML = {
    "uml": ("ARCH=um",),
    # As on x86 with ftrace: direct calls, and a site in each function that is
    # not "notrace", at which the scratch registers may be clobbered.
    "silicon": ("ARCH=um", "KCFLAGS=-mcmodel=small -fcf-protection=none "
                "-fno-ipa-ra -fpatchable-function-entry=5 "
                "-DCC_USING_PATCHABLE_FUNCTION_ENTRY"),
}


@functools.cache
def tree(newest: bool = False) -> Path:
    """Return the source of 6.12 or the newest, which no build writes to."""
    archive = Archive("trixie-backports" if newest else host_release())

    def name() -> str:
        return archive.depends("linux-source")[0] if newest else \
            "linux-source-6.12"

    def fill(top: Path) -> None:
        with host.progress(f"Fetching {name()}"):
            package = top / "package"
            package.mkdir()
            archive.unpack([name()], package)
            host.run(["tar", "-x", "-I", "xz -T0", "--strip-components=1",
                      "--no-same-owner", "-C", top,
                      "--exclude=*/drivers/gpu/drm/amd/include",
                      "-f", package / f"usr/src/{name()}.tar.xz"])
            shutil.rmtree(package)

    host.require("build")
    return host.cached_version(
        host.CACHE / "source" / ("newest" if newest else "linux"),
        lambda: archive.version(name()), fill)


def _tree_of(name: str) -> Path:
    return tree(newest=name in _FROM_NEWEST)


def output(name: str) -> Path:
    """Return the directory that kernel name is built in."""
    version = _tree_of(name).name.partition("-")[2]
    return host.CACHE / "kernels" / f"{name}-{version}"


def _compiler(name: str) -> tuple[str, ...]:
    return _COMPILERS.get(name, ())[1:]


def _image(name: str) -> Path:
    arm64 = "ARCH=arm64" in _compiler(name)
    return output(name) / ("arch/arm64/boot/Image" if arm64 else
                           "arch/x86/boot/bzImage")


def make(name: str, *args: str) -> str:
    return host.run(["make", "-s", host.JOBS, "-C", _tree_of(name),
                     f"O={output(name)}", *_UML.get(name, ("ARCH=x86_64",)),
                     *_compiler(name), *args])


def _wanted(name: str) -> str:
    """Join the fragments. One can turn off what an earlier one has set."""
    text = "".join((host.TESTING / f"configs/{part}.config").read_text()
                   for part in _FRAGMENTS[name])
    for option in re.findall(r"^# (CONFIG_\w+) is not set$", text, re.M):
        text = re.sub(rf"^{option}=[ym]\n", "", text, flags=re.M)
    return text


def _configure(name: str, wanted: str) -> None:
    fragment = output(name) / "wanted.config"
    fragment.write_text(wanted)
    make(name, f"KCONFIG_ALLCONFIG={fragment}", "allnoconfig")
    got = (output(name) / ".config").read_text().splitlines()
    dropped = [line for line in wanted.splitlines()
               if line.startswith("CONFIG_") and line not in got]
    if dropped:
        raise host.HarnessError(
            f"the {name} kernel cannot have: {' '.join(dropped)}")


def build(name: str) -> Path:
    """Bring kernel name up to date with its configuration fragments."""
    host.require("build", "kernel", *_COMPILERS.get(name, ())[:1])
    out = output(name)
    wanted = _wanted(name)
    built = out / "built.config"
    with host.locked(out):
        if built.exists() and built.read_text() == wanted:
            return out
        out.mkdir(exist_ok=True)
        built.unlink(missing_ok=True)
        with host.progress(f"Building the {name} kernel (minutes, once)"):
            _configure(name, wanted)
            if name in _UML:
                make(name, "linux")
            else:
                make(name, _image(name).name, "modules")
                shutil.rmtree(out / "root", ignore_errors=True)
                make(name, f"INSTALL_MOD_PATH={out}/root", "modules_install")
        built.write_text(wanted)
    return out


def get(name: str) -> Kernel:
    out = build(name)
    arch = "arm64" if "ARCH=arm64" in _compiler(name) else "amd64"
    return Kernel(name, arch, _image(name), out, out / "root/lib/modules",
                  compiler=_compiler(name))
