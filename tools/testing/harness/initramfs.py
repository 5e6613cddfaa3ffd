# SPDX-License-Identifier: GPL-2.0
"""The guest's root: busybox, the agent, and the drivers to reach the host."""

import lzma
import shutil
from pathlib import Path

from . import host
from .archive import Archive, host_release
from .kernel import Kernel

_HERE = Path(__file__).parent
_DRIVERS = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p")


def _busybox(arch: str) -> Path:
    # Unpacked, because installing it would remove the host's "busybox".
    root = host.cached(
        host.CACHE / "busybox" / arch,
        lambda root: Archive(host_release(), arch).unpack(["busybox-static"],
                                                          root))
    return next(root.glob("**/bin/busybox"))


def _drivers(kernel: Kernel) -> list[Path]:
    """Return the modules to load, each after those that it needs."""
    directory = kernel.modules / kernel.release
    needs = {}
    for line in (directory / "modules.dep").read_text().splitlines():
        module, _, others = line.partition(":")
        name = Path(module).name.partition(".")[0]
        needs[name] = [*reversed(others.split()), module]
    return list(dict.fromkeys(directory / module for driver in _DRIVERS
                              for module in needs.get(driver, ())))


def get(kernel: Kernel) -> Path:
    def fill(directory: Path) -> None:
        root = directory / "root"
        (root / "bin").mkdir(parents=True)
        (root / "drivers").mkdir()
        shutil.copy(_busybox(kernel.arch), root / "bin")
        shutil.copy(_HERE / "init.sh", root / "init")
        (root / "init").chmod(0o755)
        kernel.compile_static(_HERE / "agent.c", root / "agent")
        for order, module in enumerate(_drivers(kernel)):
            data = module.read_bytes()
            (root / f"drivers/{order:02}.ko").write_bytes(
                lzma.decompress(data) if module.suffix == ".xz" else data)
        host.run(["sh", "-c", "chmod -R a+rX . && find . | "
                  "cpio -o -H newc -R 0:0 >../initramfs"], cwd=root)
        shutil.rmtree(root)

    key = host.digest(kernel.identity, *(
        (_HERE / name).read_bytes()
        for name in ("init.sh", "agent.c", "initramfs.py")))
    return host.cached(host.CACHE / "initramfs" / key, fill) / "initramfs"
