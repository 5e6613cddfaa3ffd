# SPDX-License-Identifier: GPL-2.0
"""The check of layers in "make lint" finds what it is there to find."""

import pytest

from harness import host, layers, lint

SOUND = {"low/a.h": [], "low/a.c": ["a.h"], "low/b.h": ["low/a.h"],
         "high/x.h": [], "high/x.c": ["x.h", "../low/b.h", "generated.h"]}


@pytest.fixture
def findings(tmp_path):
    def find(changes, table=("low", "high")):
        for name, includes in {**SOUND, **changes}.items():
            path = tmp_path / "src" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f'#include "{included}"\n'
                                    for included in includes))
        return list(layers.findings(tmp_path, "src", table))
    return find


def test_sound_layers__pass(findings):
    assert findings({}) == []
    assert findings({}, {"low": (), "high": ("low",)}) == []


@pytest.mark.parametrize("source, spelling", [
    ("low/a.c", "high/x.h"), ("low/a.c", "../high/x.h"),
    ("low/deep/entry.S", "../../high/x.h")])
def test_an_upward_include__is_named(findings, source, spelling):
    assert findings({source: ["low/a.h", spelling]}) == \
        [f"src/{source}:2: low/ may not use high/x.h"]


def test_a_use_that_is_not_listed__is_refused(findings):
    assert findings({}, {"low": (), "high": ()}) == \
        ["src/high/x.c:2: high/ may not use low/b.h"]


def test_a_cycle_through_a_source_and_a_header__is_refused(findings):
    [found] = findings({"low/a.c": ["c.h"], "low/c.h": ["b.h"]})
    for step in ("low/a -> low/c", "low/c -> low/b", "low/b -> low/a"):
        assert step in found


def test_the_table__must_match_the_folders(findings):
    assert findings({"new/n.c": []}, ("low", "high", "gone")) == [
        "src/new: not in the table of layers",
        "src/gone: in the table of layers, but has no sources"]


def test_the_table__may_have_no_cycle(findings):
    [found] = findings({}, {"low": ("high",), "high": ("low",)})
    assert "the table of layers has a cycle" in found


def test_lint__runs_the_check_on_kprof(monkeypatch):
    check = next(run for name, run in lint._checks(["tools/kprof/main.c"])
                 if name == "layers of tools/kprof")
    check()
    monkeypatch.setitem(layers.TABLE["tools/kprof"], "model", ())
    with pytest.raises(host.HarnessError, match="model/ may not use lib/"):
        check()
