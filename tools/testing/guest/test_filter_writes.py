# SPDX-License-Identifier: GPL-2.0
"""How a list of rules gets through sysfs, in the pieces that writers make."""

import itertools
import shlex

import pytest

from profiler import SYSFS, load

FILTER = f"{SYSFS}/filter"
PAGE = 4096


def write_each(guest, *texts, append=False):
    """Return whether each write to one open file succeeded."""
    words = ["write_each", *["-a"] * append, FILTER, *texts]
    return [errno == "0"
            for errno in guest.run(shlex.join(words)).stdout.split()]


def test_shell__replaces_appends_and_clears(guest):
    profiler = load(guest)
    for command, names in (
            ("echo pmf_top >", ["pmf_top"]),
            ("echo pmf_leaf >>", ["pmf_top", "pmf_leaf"]),
            ("echo >>", ["pmf_top", "pmf_leaf"]),
            ("printf pmf_six >", ["pmf_six"]),
            ("printf pmf_nine >>", ["pmf_six", "pmf_nine"]),
            ("echo >", []),
            ("echo pmf_top >>", ["pmf_top"])):
        guest.run(command + FILTER)
        assert profiler.get("filter").split() == names, command
        assert profiler.dump().hooked() == set(names), command


def test_open_file__is_the_unit_of_refusal(guest):
    profiler = load(guest)
    assert write_each(guest, "pmf_top", "pmf_leaf\n") == [True, True]
    for append in (False, True):
        assert write_each(guest, "pmf_six\n", "nonsense\n", "pmf_nine\n",
                          append=append) == [True, False, False]
        assert "nonsense" in profiler.get("error")
        assert write_each(guest, "nonsense\n", "\n", append=append) == \
            [False, False]
        assert profiler.get("filter").split() == ["pmf_top", "pmf_leaf"]
        assert profiler.dump().hooked() == {"pmf_top", "pmf_leaf"}
    assert write_each(guest, "pmf_six\n") == [True]
    assert profiler.dump().hooked() == {"pmf_six"}
    assert profiler.get("error") == ""


@pytest.mark.host
def test_bash__a_typo_loses_nothing(guest):
    profiler = load(guest, filter="pmf_top")
    for command in ("echo nonsense", r"printf '%s\n' pmf_six nonsense pmf_nap",
                    r"printf '%s\n' nonsense pmf_six"):
        assert guest.run(f"{command} >{FILTER}", host=True, check=False).status
        assert profiler.get("filter") == "pmf_top", command
        assert "nonsense" in profiler.get("error")


@pytest.mark.one_kernel
def test_page__may_end_anywhere(guest):
    profiler = load(guest)
    text = "pmf_top [kp_fixture]\r\n# a b\n!pmf_six,pmf_leaf\n"
    profiler.set(filter=text)
    expected = profiler.get("filter")
    assert len(expected.splitlines()) == 3
    for cut in range(len(text)):
        guest.write(FILTER, "\n" * (PAGE - cut) + text)
        assert profiler.get("filter") == expected, text[:cut]

    # An unfinished rule ends with its file, and never runs on into the next.
    guest.write(FILTER, "pmf_top".rjust(PAGE))
    profiler.append("filter", "pmf_leaf")
    assert profiler.get("filter").split() == ["pmf_top", "pmf_leaf"]


def test_page__a_late_refusal_undoes_the_early_ones(guest):
    profiler = load(guest, filter="pmf_top")
    error = profiler.refusal("filter", "pmf_leaf\n" * 2000 + "nonsense")
    assert "nonsense" in error
    assert profiler.get("filter") == "pmf_top"
    assert profiler.dump().hooked() == {"pmf_top"}


@pytest.mark.full
@pytest.mark.parametrize("writer", (
    pytest.param("cat names", id="pages"),
    pytest.param(r"mapfile -t names <names; printf '%s\n' ${names[*]}",
                 id="lines", marks=[pytest.mark.host, pytest.mark.full])))
@pytest.mark.costly
def test_long_list__fifty_thousand_names(guest, writer):
    profiler = load(guest)
    profiler.need_wide_filters()
    available = guest.read("/sys/kernel/tracing/available_filter_functions")
    real = [line for line in available.splitlines()
            if " " not in line and not line.startswith("__ftrace_invalid")]
    names = [*itertools.islice(itertools.cycle(real), 49999), "pmf_top"]
    guest.write("/tmp/names", "\n".join(names) + "\n")

    guest.run(f"{writer} >{FILTER}", host="mapfile" in writer, timeout=300)
    profiler.fixture("tree 10")
    assert set(profiler.get("filter").split()) == set(names)
    dump = profiler.dump()
    assert set(names) <= dump.hooked() | {r.name for r in dump["skipped"]}
    assert dump.calls()["pmf_top"] == 10
    assert "pmf_leaf" not in dump.hooked()


@pytest.mark.full
def test_long_list__past_the_limit_is_refused(guest):
    profiler = load(guest, filter="pmf_top")
    rules = "\n".join(f"!x{number}" for number in range(200001))
    assert "200000" in profiler.refusal("filter", rules).replace(",", "")
    assert profiler.get("filter") == "pmf_top"
