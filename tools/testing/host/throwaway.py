# SPDX-License-Identifier: GPL-2.0
"""A whole Debian system that boots under QEMU and forgets what it did."""

import subprocess
from pathlib import Path

from harness import host
from harness.archive import host_release, sources

PACKAGES = [
    "curl", "dkms", "git", "libarchive-dev", "libbpf-dev", "libdw-dev",
    "libmicrohttpd-dev", "libncurses-dev",
    "linux-headers-amd64", "linux-image-amd64", "man-db", "openssl", "pkgconf",
    "python3-docutils", "systemd-sysv", "zlib1g-dev"]

_UNUSED = [f"*/lib/modules/*/kernel/{part}/*" for part in (
    "sound", "drivers/gpu", "drivers/infiniband", "drivers/media",
    "drivers/net", "drivers/scsi", "drivers/staging", "drivers/usb")]

# Whoever runs this is root inside, and owns every file.
_AS_ROOT = ["bwrap", "--unshare-user", "--uid", "0", "--gid", "0",
            "--cap-add", "ALL"]

_BOOT_COMMAND = "tar -xf /dev/vdb -C /srv && /srv/check 2>&1 | cat >/dev/ttyS1"


def _bootstrap(directory):
    root, tar = directory / "root", directory / "root.tar"
    with host.progress("Making a Debian root (minutes, once)"):
        host.run(["mmdebstrap", "--variant=apt",
                  f"--include={','.join(PACKAGES)}",
                  *(f"--dpkgopt=path-exclude={path}" for path in _UNUSED),
                  host_release(), tar, *sources(host_release())])
        root.mkdir()
        host.run(["tar", "-xpf", tar, "-C", root, "--no-same-owner",
                  "--exclude=./dev/*"])
        tar.unlink()
        host.run([*_AS_ROOT, "--dev-bind", "/", "/", "mke2fs", "-q", "-t",
                  "ext4", "-d", root, directory / "disk", "4G"])


class System:
    """The pristine disk, and a directory that began as a copy of it."""

    def __init__(self):
        host.require("foreign", "full", "qemu")
        self.directory = host.cached(
            host.CACHE / "roots" / host.digest(host_release(), *PACKAGES),
            _bootstrap)
        self.root = self.directory / "root"

    def enter(self, srv: Path, *arguments):
        """Run srv/check in the directory, on the host's CPU and kernel."""
        with host.locked(self.root):
            host.run([*_AS_ROOT, "--unshare-pid", "--unshare-net",
                      "--die-with-parent", "--bind", self.root, "/",
                      "--bind", srv, "/srv", "--proc", "/proc", "--dev",
                      "/dev", "--tmpfs", "/tmp", "--clearenv", "--chdir", "/",
                      "/srv/check", *arguments])

    def boot(self, srv: Path):
        """Boot, run srv/check as /srv/check; return its output and the log."""
        tar, console, output = (srv.with_name(name)
                                for name in ("srv.tar", "console", "output"))
        host.run(["tar", "-cf", tar, "--owner=0", "--group=0", "-C", srv, "."])
        subprocess.run([
            "setpriv", "--pdeathsig", "KILL", "qemu-system-x86_64", "-M",
            "q35", "-accel", "tcg", "-m", "2048", "-nodefaults", "-display",
            "none", "-nic", "none", "-no-reboot", "-snapshot",
            "-serial", f"file:{console}", "-serial", f"file:{output}",
            "-drive", f"file={self.directory}/disk,format=raw,if=virtio",
            "-drive", f"file={tar},format=raw,if=virtio",
            "-kernel", next(self.root.glob("boot/vmlinuz-*")),
            "-initrd", next(self.root.glob("boot/initrd.img-*")),
            "-append", "root=/dev/vda rw console=ttyS0 oops=panic panic=-1 "
            "cryptomgr.notests no_timer_check tsc=reliable "
            f"systemd.run=\"/bin/sh -c '{_BOOT_COMMAND}'\" "
            "systemd.run_success_action=poweroff-force "
            "systemd.run_failure_action=poweroff-force"],
            stdin=subprocess.DEVNULL, check=True, timeout=3600)
        return (output.read_text(errors="replace"),
                console.read_text(errors="replace"))
