# SPDX-License-Identifier: GPL-2.0
"""Build and test prof_metrics without touching the host's kernel."""

import argparse
import io
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from . import build, host, kernels, klog, kunit, lint, qemu, source, suite
from .guest import TIMEOUT, Guest, Machine
from .tally import Tally

Handler = Callable[[argparse.Namespace], int]


def _build(args: argparse.Namespace) -> int:
    for name in args.kernel.split(","):
        kernel = kernels.get(name)
        if args.directories:
            build.check(kernel, args.directories)
        else:
            build.get(kernel).check()
        print(f"{name}: {build.Build(kernel).products}")
    return 0


def _shell(args: argparse.Namespace) -> int:
    if args.command is not None:
        script = args.command
    else:
        script = args.script.read_text() if args.script else sys.stdin.read()
    machine = Machine(args.profile, args.cpus, args.memory, args.cmdline)
    with Guest(args.kernel, machine) as guest:
        if guest.build.failures:
            host.say(guest.build.report())
        symbols = shlex.quote(str(guest.build.symbols))
        script = f"KP_SYMBOLS={symbols}; {script}"
        result = guest.run(script, args.timeout, check=False, host=args.host)
        sys.stdout.buffer.write(result.stdout_bytes)
        sys.stdout.flush()
        sys.stderr.buffer.write(result.stderr_bytes)
        if args.keep:
            shutil.copytree(guest.share, args.keep, dirs_exist_ok=True)
        if guest.log():
            host.say(f"--- kernel log\n{guest.log().rstrip()}")
        return result.status or int(bool(klog.problems(guest.log())))


def _conclude(tally: Tally) -> int:
    print(tally)
    return int(tally.failed > 0)


def _kunit(args: argparse.Namespace) -> int:
    return _conclude(kunit.run(args.kernel, args.pattern, args.verbose,
                               args.rounds))


def _test(args: argparse.Namespace) -> int:
    return _conclude(suite.run(args.full, args.pytest))


def _lint(args: argparse.Namespace) -> int:
    return _conclude(lint.run(args.files))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, handler: Handler, summary: str,
                kernel: str | None = None) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(handler=handler)
        if kernel:
            sub.add_argument("-k", "--kernel", default=kernel,
                             help=f"of {', '.join(kernels.NAMES)}; "
                             f"by default {kernel}")
        return sub

    sub = command("build", _build, "compile for one or more kernels",
                  kernels.DEFAULT)
    sub.add_argument("directories", nargs="*", metavar="DIRECTORY",
                     help='build only these; "." is the module')

    sub = command("shell", _shell, "run a script in a fresh guest, and print "
                  "its output and the kernel log", kernels.DEFAULT)
    sub.add_argument("script", nargs="?", type=Path,
                     help="by default, standard input")
    sub.add_argument("-c", "--command", help="the script itself")
    sub.add_argument("-p", "--profile", default="icount",
                     choices=qemu.PROFILES)
    sub.add_argument("--cpus", type=int)
    sub.add_argument("--memory", type=int, default=Machine.memory,
                     metavar="MIB")
    sub.add_argument("--cmdline", default="", help="more kernel parameters")
    sub.add_argument("--host", action="store_true",
                     help="run with bash, among the host's programs")
    sub.add_argument("--keep", type=Path, metavar="DIRECTORY",
                     help="copy what is left in /run/share here")
    sub.add_argument("-t", "--timeout", type=float, default=TIMEOUT)

    sub = command("kunit", _kunit, "run the KUnit suites")
    sub.add_argument("--rounds", type=int, default=1,
                     help="multiply the seeds and the fuzzing")
    sub.add_argument("pattern", nargs="?", default="*", metavar="SUITE[.CASE]",
                     help="a glob")
    sub.add_argument("-k", "--kernel", default="uml",
                     choices=("uml", "kunit.py", *source.NAMES))
    sub.add_argument("-v", "--verbose", action="store_true",
                     help="print the whole kernel log")

    sub = command("test", _test, "run KUnit, guest tests and host tests")
    sub.add_argument("--full", action="store_true",
                     help="also the long tests, on more kernels and back ends")
    sub.add_argument("pytest", nargs="*", help="pytest's arguments, after --")

    sub = command("lint", _lint, "run the checkers")
    sub.add_argument("files", nargs="*", type=Path, metavar="PATH",
                     help="by default, the whole checkout")
    return parser


def main() -> int:
    args = _parser().parse_args()
    # Keep our lines in order with those of the programs that we start.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    try:
        return int(args.handler(args))
    except (host.HarnessError, OSError) as error:
        host.say(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
