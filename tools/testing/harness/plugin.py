# SPDX-License-Identifier: GPL-2.0
"""pytest's options, markers and fixtures for guest tests."""

import itertools
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from . import build, kernels, klog
from .guest import Guest, Machine
from .host import HarnessError

_IDLE_GUESTS = 4
_FAILED = pytest.StashKey[bool]()


class Target(NamedTuple):
    kernel: str
    machine: Machine
    backend: str | None

    def __str__(self) -> str:
        return "-".join(filter(None, (self.kernel, self.machine.profile,
                                      self.backend)))


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--kernel",
                     help="comma-separated kernels for guest tests, or all: " +
                     ", ".join(kernels.NAMES))
    parser.addoption("--backend",
                     help="comma-separated: auto, ftrace, fprobe, kretprobe")
    parser.addoption("--full", action="store_true",
                     help='also run the tests marked "full"')
    parser.addoption("--matrix", action="store_true",
                     help='use the kernels and back ends of "make test-full", '
                     "or those of them that --kernel and --backend name")
    parser.addoption("--exhaustive", action="store_true",
                     help='with --matrix, run the tests marked "costly" on '
                     "all of them")


def _allows(node: pytest.Item, marker: str, name: str) -> bool:
    mark = node.get_closest_marker(marker)
    return not mark or name in mark.args


def _chosen_pairs(config: pytest.Config) -> list[tuple[str, str]]:
    """Return the kernels and back ends that the options ask for."""
    kernel, backend = config.getoption("kernel"), config.getoption("backend")
    names = kernel.split(",") if kernel else []
    if kernel == "all":
        names = list(kernels.NAMES)
    backends = backend.split(",") if backend else []
    if config.getoption("matrix"):
        return [pair for pair in kernels.MATRIX
                if (not names or pair[0] in names) and
                (not backends or pair[1] in backends)]
    return list(itertools.product(names or [kernels.DEFAULT],
                                  backends or ["auto"]))


def _kernels_and_backends(node: pytest.Item) -> list[tuple[str, str]]:
    def takes_part(kernel: str) -> bool:
        if kernel not in kernels.OPT_IN or not node.config.getoption("matrix"):
            return True
        return any(map(node.get_closest_marker,
                       (*kernels.OPT_IN[kernel], "kernels")))

    return [pair for pair in _chosen_pairs(node.config) if takes_part(pair[0])]


def _targets(node: pytest.Item) -> Iterator[Target]:
    mark = node.get_closest_marker("machine") or pytest.mark.machine.mark
    for name, backend in _kernels_and_backends(node):
        if _allows(node, "kernels", name) and \
                _allows(node, "backends", backend) and \
                (backend == "auto" or kernels.get(name).offers(backend)):
            for profile in mark.args or ("icount",):
                yield Target(name, Machine(profile, **mark.kwargs),
                             None if backend == "auto" else backend)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "target" in metafunc.fixturenames:
        # None stands for "nowhere", and is deselected below.
        targets: list[Target | None] = list(_targets(metafunc.definition))
        metafunc.parametrize("target", targets or [None], ids=str)


def _parameters(item: pytest.Item) -> dict[str, Any]:
    return getattr(getattr(item, "callspec", None), "params", {})


def _urgency(item: pytest.Item) -> tuple[bool, str]:
    """Slow tests start first, so that the workers finish together.

    Tests that can share a guest follow each other, and the order of their
    names happens to suit.
    """
    target = str(_parameters(item).get("target", ""))
    return not target and bool(item.get_closest_marker("full")), target


def _too_costly(item: pytest.Item, target: Target) -> bool:
    mark = item.get_closest_marker("costly")
    if not mark or not item.config.getoption("matrix") or \
            item.config.getoption("exhaustive"):
        return False
    return (target.kernel, target.backend or "auto") not in \
        kernels.costly_pairs(*mark.args)


def pytest_collection_modifyitems(config: pytest.Config,
                                  items: list[pytest.Item]) -> None:
    def wanted(item: pytest.Item) -> bool:
        if item.get_closest_marker("full") and not config.getoption("full"):
            return False
        target = _parameters(item).get("target", True)
        if not isinstance(target, Target):
            return target is not None
        if item.get_closest_marker("one_kernel") and \
                not config.getoption("full"):
            return target.kernel == _chosen_pairs(config)[-1][0]
        return not _too_costly(item, target)

    config.hook.pytest_deselected(
        items=[item for item in items if not wanted(item)])
    items[:] = sorted(filter(wanted, items), key=_urgency, reverse=True)


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """Runs after a test's body, if that passed."""
    guest = getattr(item, "funcargs", {}).get("guest")
    if guest:
        guest.check_log()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    guest = getattr(item, "funcargs", {}).get("guest")
    if guest and report.failed and report.when != "teardown":
        item.stash[_FAILED] = True
        report.sections.append(("kernel log", _last_words(guest)))
        if guest.build.failures:
            report.sections.append(("build", guest.build.report()))


def _last_words(guest: Guest) -> str:
    try:
        return klog.excerpt(guest.log())
    except HarnessError as error:
        return str(error)


def pytest_terminal_summary(terminalreporter: Any) -> None:
    """Print what tests passed to record_property("figure", text)."""
    figures = [f"{report.nodeid}: {text}"
               for outcome in ("passed", "failed")
               for report in terminalreporter.getreports(outcome)
               for name, text in getattr(report, "user_properties", ())
               if name == "figure"]
    if figures:
        terminalreporter.section("figures")
        terminalreporter.write_line("\n".join(figures))


@pytest.fixture(scope="session")
def idle_guests() -> Iterator[dict[Target, Guest]]:
    """Paused guests between tests, the longest unused first."""
    guests: dict[Target, Guest] = {}
    yield guests
    for guest in guests.values():
        guest.close()


@pytest.fixture
def guest(request: pytest.FixtureRequest, target: Target,
          idle_guests: dict[Target, Guest]) -> Iterator[Guest]:
    """A guest with none of our modules loaded and nothing running."""
    guest = idle_guests.pop(target, None) or Guest(*target)
    keep = False
    try:
        if request.node.get_closest_marker("host") and not guest.has_host:
            keep = True
            pytest.skip(f"the host's programs do not run on {target.kernel}")
        yield guest
        if guest.alive and _FAILED not in request.node.stash:
            guest.clean_up()
            keep = guest.reusable
    finally:
        if keep:
            guest.clear_log()
            guest.pause()
            idle_guests[target] = guest
        else:
            guest.close()
        if len(idle_guests) > _IDLE_GUESTS:
            idle_guests.pop(next(iter(idle_guests))).close()


@pytest.fixture(scope="session")
def kprof_path() -> Path:
    """kprof, built from the checkout for the host."""
    return build.kprof()
