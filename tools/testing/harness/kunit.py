# SPDX-License-Identifier: GPL-2.0
"""Run the suites of kunit/, in User Mode Linux or in a QEMU guest."""

import contextlib
import fnmatch
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from . import build, host, klog, ktap, source
from .guest import Guest, Machine
from .tally import Tally

_TIMEOUT = 900


def _declared(pattern: str) -> list[str]:
    """Return the suites in the sources, whether or not Kbuild lists them."""
    text = "".join(file.read_text()
                   for file in sorted(host.CHECKOUT.glob("kunit/*.c")))
    names = re.findall(
        r'struct kunit_suite \w+ = \{[^}]*?\.name\s*=\s*"([^"]+)"', text)
    return fnmatch.filter(names, pattern.partition(".")[0])


def _link_uml(work: Path) -> Path:
    """Build the suites in: UML cannot run user space on every host."""
    out = source.build("uml")
    build.sync(work / "src")
    (work / "Kbuild").write_text("subdir-ccflags-y := -Werror\n"
                                 "obj-y := src/kunit/\n")
    # The source and output trees lie equally deep in the cache, so that
    # this path leads from both to the same place.
    relative = os.path.relpath(work, out)
    with host.locked(out), host.progress("Building the KUnit suites"):
        source.make("uml", f"drivers-y={relative}/", "KP_KUNIT=y", "linux")
        return Path(shutil.copy(out / "linux", work))


def _log_of_uml(pattern: str, rounds: int) -> str:
    work = build.workspace("kunit-uml")
    with host.locked(work), tempfile.TemporaryDirectory() as scratch:
        linux = _link_uml(work)
        log = work / "log"
        with log.open("w") as output:
            uml = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", linux, "mem=1G",
                 "console=tty", f"uml_dir={scratch}", "kunit.enable=1",
                 f"kunit.filter_glob={pattern}", "kunit_shutdown=halt",
                 f"prof_metrics_kunit.rounds={rounds}"],
                stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                env={**os.environ, "TMPDIR": scratch}, start_new_session=True)
        try:
            uml.wait(_TIMEOUT)
        except subprocess.TimeoutExpired:
            host.say(f"UML was still running after {_TIMEOUT} s")
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(uml.pid, signal.SIGKILL)
            uml.wait()
        return log.read_text(errors="replace")


def _log_of_guest(kernel: str, pattern: str, rounds: int) -> str:
    machine = Machine("parallel", memory=2048,
                      cmdline=f"kunit.enable=1 kunit.filter_glob={pattern}")
    with Guest(kernel, machine) as guest:
        if "KUNIT" not in guest.kernel.config:
            raise host.HarnessError(f"kernel {kernel} has no CONFIG_KUNIT")
        work = build.workspace(f"kunit-{kernel}")
        with host.locked(work), host.progress("Building the KUnit suites"):
            build.sync(work)
            build.kbuild(guest.kernel, work / "kunit", "KP_KUNIT=m",
                         "KCFLAGS=-Werror")
            shutil.copy(work / "kunit/prof_metrics_kunit.ko", guest.share)
        guest.run(f"insmod /run/share/prof_metrics_kunit.ko rounds={rounds}",
                  _TIMEOUT)
        return guest.log()


def run(kernel: str = "uml", pattern: str = "*", verbose: bool = False,
        rounds: int = 1) -> Tally:
    """Run the cases that match SUITE[.CASE], and print the results."""
    try:
        log = (_log_of_uml(pattern, rounds) if kernel == "uml" else
               _log_of_guest(kernel, pattern, rounds))
    except host.HarnessError as error:
        print(f"KUnit ({kernel}) FAILED: {error}")
        return Tally(failed=1)

    verdict = ktap.judge(log, _declared(pattern))
    if verbose:
        print(log)
    elif verdict.faults:
        print(klog.excerpt(log))
    for line in verdict.details:
        print(line)
    for name, tally in verdict.suites.items():
        print(f"KUnit ({kernel}) {name}: {tally}")
    for fault in verdict.faults:
        print(f"KUnit ({kernel}) FAILED: {fault}")
    return verdict.tally
