# SPDX-License-Identifier: GPL-2.0
"""The host's side of things: paths, locks, commands and packages."""

import contextlib
import fcntl
import functools
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

TESTING = Path(__file__).resolve().parent.parent
CHECKOUT = TESTING.parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or
             Path.home() / ".cache").resolve() / "prof_metrics"
CPUS = len(os.sched_getaffinity(0))
JOBS = f"-j{CPUS}"

Command = Sequence[str | Path]


class HarnessError(Exception):
    """A failure whose message is enough for the user."""


class CommandFailed(HarnessError):
    def __init__(self, command: Command, status: int, output: str) -> None:
        super().__init__(f"{shlex.join(map(str, command))}\n"
                         f"failed with status {status}:\n{output}")
        self.output = output


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def digest(*parts: str | bytes) -> str:
    """Return a short name for the contents of parts."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def environment() -> dict[str, str]:
    """Return an environment free of the calling make's variables."""
    env = {name: value for name, value in os.environ.items()
           if name not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")}
    env["PATH"] = env.get("PATH", os.defpath) + ":/usr/sbin:/sbin"
    env["LC_ALL"] = "C.UTF-8"
    return env


def run(command: Command, cwd: Path | None = None) -> str:
    """Return all that command prints, or raise it if the command fails."""
    done = subprocess.run(command, cwd=cwd, env=environment(),
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, errors="replace")
    if done.returncode:
        raise CommandFailed(command, done.returncode, done.stdout)
    return done.stdout


@functools.cache
def require(*purposes: str) -> None:
    """Install the Debian packages that packages/ lists for purposes."""
    if subprocess.call([TESTING / "install-packages", *purposes]):
        raise HarnessError("could not install the packages for: " +
                           ", ".join(purposes))


@contextlib.contextmanager
def progress(what: str) -> Iterator[None]:
    """Announce a long step, and show that it is still going."""
    start = time.monotonic()
    finished = threading.Event()

    def tick() -> None:
        while not finished.wait(20):
            say(f"  {what}: {time.monotonic() - start:.0f} s")

    say(f"{what} ...")
    threading.Thread(target=tick, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes from working on path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            with progress(f"Waiting for another user of {path}"):
                fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(directory: Path, fill: Callable[[Path], None]) -> Path:
    """Have fill() make directory, unless it has once done so to the end."""
    done = directory / ".done"
    if not done.exists():
        with locked(directory):
            if not done.exists():
                shutil.rmtree(directory, ignore_errors=True)
                directory.mkdir()
                fill(directory)
                done.touch()
    return directory


def cached_version(stem: Path, version: Callable[[], str],
                   fill: Callable[[Path], None]) -> Path:
    """Like cached(), for the directory stem-VERSION.

    Any version at hand will do, so a warm cache needs no network.
    """
    at_hand = list(stem.parent.glob(f"{stem.name}-[0-9]*/.done"))
    if at_hand:
        return max(at_hand, key=lambda done: done.stat().st_mtime).parent
    safe = version().replace("~", "_").replace(":", "_")
    return cached(stem.with_name(f"{stem.name}-{safe}"), fill)
