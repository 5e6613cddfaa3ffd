# SPDX-License-Identifier: GPL-2.0
"""QEMU processes. Each kind of machine boots once, and is then restored."""

import dataclasses
import json
import shlex
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from . import host, initramfs
from .agent import Agent
from .kernel import Kernel

# Several CPUs get no instruction clock: they would share one count, and
# QEMU 7.2 lets a busy CPU starve the others under it.
_PROFILES = {
    "icount": (1, "-accel tcg,thread=single -icount shift=0,sleep=off"),
    "smp": (4, "-accel tcg,thread=single"),
    "parallel": (4, "-accel tcg,thread=multi"),
}
PROFILES = tuple(_PROFILES)

# On waking, SeaBIOS starts the other CPUs at this address, and puts back what
# was there before they have run. So let that be "cli; hlt; jmp .-1".
_PARK_CPUS = "-device loader,addr=0x10000,data=0xfdebf4fa,data-len=4"

# QEMU's own algorithm signs pointers far quicker than the architected one.
# At this rate, the counter steps once for each instruction under icount.
_ARM64_CPU = "max,pauth-impdef=on,sve=off,sme=off,cntfrq=1000000000"

_BOOT_SECONDS = 900
_FAKETIME = "/usr/lib/x86_64-linux-gnu/faketime/libfaketimeMT.so.1"


@dataclasses.dataclass(frozen=True)
class Machine:
    profile: str = "icount"
    cpus: int | None = None     # by default, the profile's
    memory: int = 1024          # in MiB
    cmdline: str = ""           # more kernel parameters
    slowdown: int = 1           # the host's seconds in one of the guest's
    arm64_cpu: str = _ARM64_CPU

    def __post_init__(self) -> None:
        if self.profile not in PROFILES:
            raise host.HarnessError(f"no profile is called {self.profile!r}; "
                                    f"there are: {', '.join(PROFILES)}")

    @property
    def cpu_count(self) -> int:
        return self.cpus or _PROFILES[self.profile][0]


def _arguments(kernel: Kernel, machine: Machine) -> list[str]:
    """Return the part of the command line that a saved guest depends on."""
    cmdline = ("loglevel=5 log_buf_len=4M printk.devkmsg=on oops=panic "
               "panic=-1 cryptomgr.notests ")
    if machine.profile == "icount":
        # An idle guest's clock leaps minutes ahead.
        cmdline += "sysctl.kernel.hung_task_timeout_secs=0 "
    if kernel.arch == "arm64":
        board = ("qemu-system-aarch64 -M virt,gic-version=3 "
                 f"-cpu {machine.arm64_cpu}")
        cmdline += "console=ttyAMA0 "
        if "ARM64_PSEUDO_NMI" in kernel.config:
            cmdline += "irqchip.gicv3_pseudo_nmi=1 "
    else:
        board = "qemu-system-x86_64 -M q35,sata=off,smbus=off"
        if machine.cpu_count > 1:
            board += f" {_PARK_CPUS}"
        cmdline += "console=ttyS0 tsc=reliable no_timer_check "
        if machine.profile == "icount":
            cmdline += "tsc_early_khz=1000000 "
    return [*board.split(), *_PROFILES[machine.profile][1].split(),
            "-smp", str(machine.cpu_count), "-m", str(machine.memory),
            "-nodefaults", "-display", "none", "-nic", "none", "-no-reboot",
            "-kernel", str(kernel.image),
            "-initrd", str(initramfs.get(kernel)),
            "-append", cmdline + machine.cmdline,
            "-device", "virtio-serial-pci,max_ports=2",
            "-device", "virtserialport,chardev=agent,nr=1",
            *(word for tag in ("share", "host", "src", "modules") for word in
              ("-device", f"virtio-9p-pci,fsdev={tag},mount_tag={tag}"))]


def _clock(machine: Machine) -> list[str]:
    """Return a prefix for QEMU's command that slows its clocks down."""
    if machine.slowdown == 1:
        return []
    return ["env", f"LD_PRELOAD={_FAKETIME}", "FAKETIME_DONT_FAKE_MONOTONIC=0",
            f"FAKETIME=+0 x{1 / machine.slowdown}"]


def _export(tag: str, path: Path, options: str) -> list[str]:
    escaped = str(path).replace(",", ",,")
    return ["-fsdev", f"local,id={tag},path={escaped},"
            f"security_model=none,multidevs=remap{options}"]


class Qemu:
    """One process, paused at first, that ends when its creator does."""

    def __init__(self, kernel: Kernel, machine: Machine,
                 state: Path | None) -> None:
        self._directory = tempfile.TemporaryDirectory(prefix="prof_metrics.")
        self.share = Path(self._directory.name) / "share"
        self.share.mkdir()
        self._console = self.share.with_name("console")
        self._channel, agent = socket.socketpair()
        self._qmp, qmp = socket.socketpair()
        command = [
            "setpriv", "--pdeathsig", "KILL", *_clock(machine),
            *_arguments(kernel, machine),
            "-S", "-chardev", "file,id=console,path=/dev/stdout,append=on",
            "-serial", "chardev:console",
            "-chardev", f"socket,id=agent,fd={agent.fileno()}",
            "-chardev", f"socket,id=qmp,fd={qmp.fileno()}",
            "-mon", "chardev=qmp,mode=control",
            *_export("share", self.share, ""),
            *_export("host", Path("/"), ",readonly=on"),
            *_export("src", host.CHECKOUT, ",readonly=on"),
            *_export("modules", kernel.modules, ",readonly=on")]
        if state:
            command += ["-incoming", f"exec:cat {shlex.quote(str(state))}"]
        with agent, qmp, self._console.open("a") as console:
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=console,
                stderr=console, pass_fds=(agent.fileno(), qmp.fileno()))
        self.agent = Agent(self._channel)
        self._qmp.settimeout(120)
        self._replies = self._qmp.makefile("rb")
        try:
            self.qmp("qmp_capabilities")
            while self.status() == "inmigrate":
                time.sleep(0.01)
        except OSError as error:
            output = self.console()
            self.close()
            raise host.HarnessError(
                f"QEMU did not start: {error}\n{output}") from None

    def qmp(self, command: str, arguments: dict[str, Any] | None = None
            ) -> Any:
        request = {"execute": command, "arguments": arguments or {}}
        self._qmp.sendall(json.dumps(request).encode())
        for line in self._replies:
            reply = json.loads(line)
            if "error" in reply:
                raise host.HarnessError(
                    f"QEMU refused {command}: {reply['error']['desc']}")
            if "return" in reply:
                return reply["return"]
        raise ConnectionError("QEMU has exited")

    def status(self) -> str:
        return str(self.qmp("query-status")["status"])

    def fate(self) -> str:
        """Say how the process ended."""
        try:
            status = self._process.wait(5)
        except subprocess.TimeoutExpired:
            return "QEMU is still running"
        if status:
            return f"QEMU ended with status {status}"
        return "it was reset, by a panic or a triple fault, or turned off"

    def console(self) -> str:
        return self._console.read_text(errors="replace")

    def save(self, state: Path) -> None:
        self.qmp("stop")
        self.qmp("migrate-set-parameters", {"max-bandwidth": 1 << 40})
        self.qmp("migrate", {"uri": f"exec:cat >{shlex.quote(str(state))}"})
        while (migration := self.qmp("query-migrate"))["status"] != \
                "completed":
            if migration["status"] == "failed":
                raise host.HarnessError(f"saving a guest failed: {migration}")
            time.sleep(0.02)
        # Only a clean exit waits for cat to write the last bytes.
        self.qmp("quit")
        self._process.wait()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._replies.close()
        self._qmp.close()
        self._channel.close()
        self._directory.cleanup()
        # libfaketime removes these only at a clean exit.
        for name in ("faketime_shm", "sem.faketime_sem"):
            Path(f"/dev/shm/{name}_{self._process.pid}").unlink(True)


def start(kernel: Kernel, machine: Machine) -> Qemu:
    """Return a paused machine whose agent is waiting for a request."""
    # A booting kernel patches its text, which parallel CPUs may not survive.
    first = dataclasses.replace(machine, profile="smp") \
        if machine.profile == "parallel" else machine

    def boot(directory: Path) -> None:
        qemu = Qemu(kernel, first, None)
        try:
            with host.progress(f"Booting {kernel.name} ({first.profile})"):
                qemu.qmp("cont")
                qemu.agent.await_ready(_BOOT_SECONDS)
                qemu.save(directory / "state")
        except OSError as error:
            raise host.HarnessError(f"{kernel.name} did not boot: {error}\n"
                                    f"{qemu.console()}") from None
        finally:
            qemu.close()

    host.require("build", "qemu", *(["full"] if _clock(machine) else []))
    arguments = _arguments(kernel, first)
    key = host.digest(host.run([arguments[0], "--version"]), *arguments,
                      *_clock(machine))
    saved = host.cached(host.CACHE / "guests" / f"{kernel.name}-{key}", boot)
    return Qemu(kernel, machine, saved / "state")
