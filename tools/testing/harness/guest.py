# SPDX-License-Identifier: GPL-2.0
"""A running guest, as tests see it."""

import contextlib
import dataclasses
import errno
import os
import re
import shlex
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from . import agent, build, kernels, klog, qemu
from .agent import Op, Reply
from .host import HarnessError
from .qemu import Machine

__all__ = ["CommandError", "Guest", "GuestError", "Job", "Machine", "Result"]

TIMEOUT = 120.0     # seconds of the host's time, for one command

_SET_UP = """
mount9p() {
    mkdir -p "$2"
    mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"
}
mount9p share /run/share rw
mount9p src /run/src ro
mount9p modules /lib/modules ro,cache=loose
mount9p host /host ro,cache=loose
cp -r /run/share/.products /run/pm
rm -r /run/share/.products
cp /bin/busybox /run/pm/bin
chmod -R a+rX /run/pm
"""

_SET_UP_HOST = """
for directory in dev proc run sys tmp; do
    mount -o rbind "/$directory" "/host/$directory"
done
"""

# The newest module comes first in /proc/modules, so clients go before the
# module that they use. Killed orphans may need a moment to let go of one.
_CLEAN_UP = """
cd /sys
[ ! -e kernel/prof_metrics/enable ] || echo 0 >kernel/prof_metrics/enable
for module in $(cut -d ' ' -f 1 /proc/modules); do
    [ -e "/run/pm/modules/$module.ko" ] || continue
    for _ in 1 2 3 4 5 6 7 8 9 10; do
        rmmod "$module" 2>/dev/null && continue 2
        sleep 0.2
    done
    rmmod "$module"
done
"""

# If a test leaves any of this changed, the next one gets a new guest.
_STATE = """
rm -rf /tmp/* /run/share/*
ls -A /tmp /run/share
cut -d ' ' -f 1 /proc/modules
cat /proc/mounts /proc/sys/kernel/kptr_restrict /proc/sys/kernel/ftrace_enabled
cd /sys
cat devices/system/cpu/online
echo class/net/* fs/cgroup/*/
cd kernel/tracing
cat current_tracer set_ftrace_filter enabled_functions dynamic_events set_event
"""

# Linux 7.3 wakes up believing that the host has closed the agent's port.
_REOPEN_PORT = """
cd /sys/bus/virtio/drivers/virtio_console
device=$(echo virtio*)
echo "$device" >unbind
echo "$device" >bind
"""

_SUSPEND = """
echo deep >/sys/power/mem_sleep
echo mem >/sys/power/state
""" + _REOPEN_PORT

# test_resume writes the image, here to a RAM disk, and resumes from it.
_HIBERNATE = """
modprobe brd rd_nr=1 rd_size=400000
mkswap /dev/ram0
swapon /dev/ram0
cat /sys/block/ram0/dev >/sys/power/resume
echo test_resume >/sys/power/disk
echo disk >/sys/power/state
""" + _REOPEN_PORT


class GuestError(HarnessError):
    """The guest died, hung, or logged a fault."""


@dataclasses.dataclass(frozen=True)
class Result:
    status: int     # as the shell gives it: 128 + N after signal N
    stdout_bytes: bytes
    stderr_bytes: bytes

    @property
    def stdout(self) -> str:
        return self.stdout_bytes.decode(errors="surrogateescape")

    @property
    def stderr(self) -> str:
        return self.stderr_bytes.decode(errors="surrogateescape")


class CommandError(HarnessError):
    """A command that had to succeed did not."""

    def __init__(self, command: str, result: Result) -> None:
        output = result.stdout_bytes[-2000:] + result.stderr_bytes[-4000:]
        super().__init__(f"status {result.status} from: {command}\n" +
                         output.decode(errors="replace"))
        self.result = result


@dataclasses.dataclass(frozen=True)
class Job:
    """A command in the background, in a process group of its own."""

    guest: "Guest"
    command: str
    pid: int

    def wait(self, timeout: float = TIMEOUT, check: bool = True) -> Result:
        reply = self.guest._call(Op.WAIT, self.pid, self.command,
                                 timeout=timeout)
        return _result(self.command, reply, check)

    def kill(self, signal: str = "KILL") -> Result:
        """Signal the whole group, and wait for the command to end."""
        self.guest.run(f"kill -{signal} -{self.pid}", check=False)
        return self.wait(check=False)


def _raise_errno(reply: Reply, subject: str) -> Reply:
    if reply.status < 0:
        raise OSError(-reply.status, os.strerror(-reply.status), subject)
    return reply


def _result(command: str, reply: Reply, check: bool) -> Result:
    code = os.waitstatus_to_exitcode(_raise_errno(reply, command).status)
    result = Result(code if code >= 0 else 128 - code, reply.out, reply.err)
    if check and result.status:
        raise CommandError(command, result)
    return result


class Guest:
    """A freshly booted kernel with the checkout's modules and programs.

    In the guest, /run/pm holds modules/ and bin/ (which is on the PATH),
    /run/src is the checkout, and /run/share is the host's self.share.

    On the instruction clock the guest is paused between calls, because an
    idle guest's clock would race ahead, using a whole host CPU.
    """

    def __init__(self, kernel: str = kernels.DEFAULT,
                 machine: Machine = Machine(),
                 backend: str | None = None) -> None:
        self.kernel = kernels.get(kernel)
        self.machine = machine
        self.backend = backend
        self.build = build.get(self.kernel)
        self.reusable = True
        self._dead = False
        self._paused = True
        self._log = ""
        self._allowed: list[str] = []
        self._qemu = qemu.start(self.kernel, machine)
        try:
            self.build.copy_products(self.share / ".products")
            self.run(_SET_UP + (_SET_UP_HOST if self.has_host else ""))
            self._state = self.run(_STATE, check=False)
            self.clear_log()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._dead = True
        self._qemu.close()

    @property
    def alive(self) -> bool:
        return not self._dead

    @property
    def share(self) -> Path:
        return self._qemu.share

    @property
    def cpus(self) -> int:
        return self.machine.cpu_count

    @property
    def has_host(self) -> bool:
        """Whether the host's programs can run here."""
        return self.kernel.arch == "amd64"

    def run(self, command: str, timeout: float = TIMEOUT, check: bool = True,
            host: bool = False) -> Result:
        """Run a script in /tmp with busybox's sh.

        With check, the shell has -e and a failure raises CommandError.
        With host, bash runs it in the host's root, which is read-only and
        has the guest's /dev, /proc, /run, /sys and /tmp.
        """
        reply = self._call(Op.RUN, self._flags(check, host), command,
                           timeout=timeout)
        return _result(command, reply, check)

    def start(self, command: str, host: bool = False) -> Job:
        """Like run(), in the background."""
        flags = self._flags(True, host) | agent.RUN_BACKGROUND
        reply = _raise_errno(self._call(Op.RUN, flags, command), command)
        return Job(self, command, reply.status)

    def read_bytes(self, path: str, timeout: float = TIMEOUT) -> bytes:
        """Return a file's contents, or raise OSError with the errno."""
        reply = self._call(Op.READ, 0, path, timeout=timeout)
        return _raise_errno(reply, path).out

    def read(self, path: str, timeout: float = TIMEOUT) -> str:
        return self.read_bytes(path, timeout).decode(errors="surrogateescape")

    def write(self, path: str, data: str | bytes, append: bool = False,
              timeout: float = TIMEOUT) -> None:
        """Write through one open file, or raise OSError with the errno."""
        if isinstance(data, str):
            data = data.encode(errors="surrogateescape")
        flags = agent.WRITE_APPEND if append else 0
        _raise_errno(self._call(Op.WRITE, flags, path, data, timeout), path)

    def insmod(self, name: str = build.MODULE, params: str = "",
               check: bool = True, timeout: float = TIMEOUT,
               **more: object) -> Result:
        """Load one of our modules: insmod(filter="tcp_*")."""
        if not (self.build.products / f"modules/{name}.ko").exists() and \
                self.build.failures:
            self.build.check()
        if name == build.MODULE and self.backend and "backend=" not in params:
            more = {"backend": self.backend, **more}
        words = [*params.split(), *(f"{key}={more[key]}" for key in more)]
        return self.run(
            shlex.join(["insmod", f"/run/pm/modules/{name}.ko", *words]),
            timeout, check)

    def rmmod(self, name: str = build.MODULE, check: bool = True) -> Result:
        return self.run(f"rmmod {name}", check=check)

    def modprobe(self, *names: str) -> None:
        """Load modules that came with the kernel."""
        self.run("\n".join(f"modprobe {name}" for name in names))

    def monitor(self, command: str) -> str:
        """Run a command of QEMU's monitor."""
        return str(self._qemu.qmp("human-monitor-command",
                                  {"command-line": command}))

    def nmi(self) -> None:
        """Send each CPU an NMI."""
        self._qemu.qmp("inject-nmi")

    def suspend(self, timeout: float = TIMEOUT) -> None:
        """Suspend to RAM and wake up. The 9p mounts do not survive it."""
        self.reusable = False
        with self._running("suspend"):
            self._qemu.agent.send(Op.RUN, timeout, agent.RUN_ERREXIT, _SUSPEND)
            deadline = time.monotonic() + timeout
            while self._qemu.status() != "suspended":
                if time.monotonic() > deadline:
                    raise TimeoutError("it never went to sleep")
                time.sleep(0.02)
            self._qemu.qmp("system_wakeup")
            _result(_SUSPEND, self._qemu.agent.receive(), True)

    def hibernate(self, timeout: float = TIMEOUT) -> None:
        """Save an image and resume from it. That too ends the 9p mounts."""
        self.reusable = False
        self.run(_HIBERNATE, timeout)

    def log(self) -> str:
        """Return the kernel's log since the test began."""
        if self.alive:
            reply = self._call(Op.LOG)
            if reply.status == -errno.EPIPE:
                self._log += "WARNING: the kernel's log overflowed\n"
            self._log += klog.from_kmsg(reply.out)
        return self._log

    def clear_log(self) -> None:
        self.log()
        self._log = ""
        self._allowed.clear()

    def allow_log(self, pattern: str) -> None:
        """Excuse the faults whose line matches, for this test only."""
        self._allowed.append(pattern)
        self.reusable = False

    def check_log(self) -> None:
        problems = klog.problems(self.log(), self._allowed)
        if problems:
            self.reusable = False
            raise GuestError(f"the kernel logged a fault: {problems[0]}\n"
                             f"{klog.excerpt(self._log)}")

    def set_other_cpus(self, online: bool, timeout: float = TIMEOUT) -> None:
        """Start or stop every CPU but the first."""
        self.run(f"for cpu in $(seq {self.cpus - 1}); do echo {online:d} "
                 ">/sys/devices/system/cpu/cpu$cpu/online; done", timeout)

    def clean_up(self) -> None:
        """End every process, unload our modules and check the log."""
        reusable, self.reusable = self.reusable, False
        self._call(Op.KILL_ALL)
        self.run(_CLEAN_UP)
        self.check_log()
        self.reusable = reusable and \
            self.run(_STATE, check=False) == self._state

    def pause(self) -> None:
        """Stop the guest's CPUs and clock until the next call."""
        if not self._paused:
            self._qemu.qmp("stop")
            self._paused = True

    def _flags(self, errexit: bool, host: bool) -> int:
        if host and not self.has_host:
            raise GuestError(f"{self.kernel.name} cannot run host programs")
        return (agent.RUN_ERREXIT * errexit) | (agent.RUN_HOST * host)

    @contextlib.contextmanager
    def _running(self, subject: str) -> Iterator[None]:
        if self._dead:
            raise GuestError("the guest is dead")
        try:
            if self._paused:
                self._qemu.qmp("cont")
                self._paused = False
            yield
            if self.machine.profile == "icount":
                self.pause()
        except TimeoutError:
            self._give_up(f"timed out: {subject}\n{self._diagnose()}")
        except ConnectionError:
            self._give_up(f"the guest died during: {subject}\n"
                          f"{self._qemu.fate()}")

    def _call(self, op: Op, arg: int = 0, text: str = "", data: bytes = b"",
              timeout: float = TIMEOUT) -> Reply:
        with self._running(text or op.name):
            self._qemu.agent.send(op, timeout, arg, text, data)
            return self._qemu.agent.receive()

    def _diagnose(self) -> str:
        """Say what a command printed, or else where the CPUs are stuck."""
        with contextlib.suppress(OSError):
            self._qemu.agent.send(Op.PING, 5)
            reply = self._qemu.agent.receive()
            return "its output so far:\n" + \
                (reply.out[-2000:] + reply.err[-2000:]).decode(
                    errors="replace")
        with contextlib.suppress(OSError):
            registers = self.monitor("info registers -a")
            return "the guest hangs, at " + " ".join(
                re.findall(r"\b(?:RIP|PC)=(\w+)", registers))
        return "QEMU hangs"

    def _give_up(self, why: str) -> NoReturn:
        self._dead = True
        self.reusable = False
        raise GuestError(f"{why}\nconsole:\n"
                         f"{klog.excerpt(self._qemu.console())}") from None
