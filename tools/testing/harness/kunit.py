# SPDX-License-Identifier: GPL-2.0
"""Run the suites of kunit/, in User Mode Linux, by kunit.py, or in QEMU."""

import contextlib
import fnmatch
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from . import build, host, klog, ktap, source
from .guest import Guest, Machine
from .tally import Tally

_TIMEOUT = 900
_IN_TREE = Path("drivers/prof_metrics")
_OPTION = "CONFIG_PROF_METRICS_KUNIT_TEST"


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
        source.make("uml", f"drivers-y={relative}/", f"{_OPTION}=y", "linux")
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


def _mirror(original: Path, copy: Path, copied: list[Path]) -> None:
    """Fill copy with links into original, but for real copies of copied."""
    copy.mkdir(parents=True, exist_ok=True)
    for entry in original.iterdir():
        twin = copy / entry.name
        if entry not in copied and any(entry in path.parents
                                       for path in copied):
            _mirror(entry, twin, copied)
        elif os.path.lexists(twin):
            continue
        elif entry not in copied:
            twin.symlink_to(entry)
        elif entry.is_dir():
            shutil.copytree(entry, twin)
        else:
            shutil.copy(entry, twin)


def _kernel_with_checkout(work: Path) -> Path:
    """Return a kernel source that has the checkout as _IN_TREE.

    It is made of links, as the source in the cache must stay unwritten.
    """
    original = source.tree()
    tree = work / original.name
    # The first two find the kernel's source by their own real paths.
    _mirror(original, tree, [original / name for name in (
        "Makefile", "tools/testing/kunit", "drivers/Kconfig",
        "drivers/Makefile")])
    for name, line in (("Kconfig", f'source "{_IN_TREE}/Kconfig"'),
                       ("Makefile", f"obj-y += {_IN_TREE.name}/")):
        text = (original / "drivers" / name).read_text()
        (tree / "drivers" / name).write_text(f"{text}{line}\n")
    build.sync(tree / _IN_TREE)
    return tree


def _log_of_kunit_py(pattern: str, rounds: int) -> str:
    """Have the kernel's own tool configure, build and run, as a user would."""
    host.require("build", "kernel")
    work = build.workspace("kunit-py")
    with host.locked(work), host.progress("Running kunit.py"):
        tree = _kernel_with_checkout(work)
        tool = tree / "tools/testing/kunit/kunit.py"
        host.run([sys.executable, "-B", tool, "run",
                  f"--kunitconfig={_IN_TREE}", f"--build_dir={work}/out",
                  f"--jobs={host.CPUS}", f"--timeout={_TIMEOUT}",
                  # kunit.py turns on a PCI bus, which warns if it has no id.
                  "--kconfig_add=CONFIG_UML_PCI_OVER_VIRTIO_DEVICE_ID=1234",
                  f"--kernel_args=prof_metrics_kunit.rounds={rounds}",
                  pattern], tree)
        return (work / "out/test.log").read_text(errors="replace")


def _log_of_guest(kernel: str, pattern: str, rounds: int) -> str:
    machine = Machine("parallel", memory=2048,
                      cmdline=f"kunit.enable=1 kunit.filter_glob={pattern}")
    with Guest(kernel, machine) as guest:
        if "KUNIT" not in guest.kernel.config:
            raise host.HarnessError(f"kernel {kernel} has no CONFIG_KUNIT")
        work = build.workspace(f"kunit-{kernel}")
        with host.locked(work), host.progress("Building the KUnit suites"):
            build.sync(work)
            build.kbuild(guest.kernel, work / "kunit", f"{_OPTION}=m",
                         "KCFLAGS=-Werror")
            shutil.copy(work / "kunit/prof_metrics_kunit.ko", guest.share)
        guest.run(f"insmod /run/share/prof_metrics_kunit.ko rounds={rounds}",
                  _TIMEOUT)
        return guest.log()


def run(kernel: str = "uml", pattern: str = "*", verbose: bool = False,
        rounds: int = 1) -> Tally:
    """Run the cases that match SUITE[.CASE], and print the results."""
    try:
        if kernel == "uml":
            log = _log_of_uml(pattern, rounds)
        elif kernel == "kunit.py":
            log = _log_of_kunit_py(pattern, rounds)
        else:
            log = _log_of_guest(kernel, pattern, rounds)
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
