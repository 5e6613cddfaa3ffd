# SPDX-License-Identifier: GPL-2.0
"""Adding, subtracting and comparing dumps."""

import gzip
import random
import re

import pytest

from kprof_dumps import Dump, rich_dump

NAMES = ["a", "b", "c", ("a", "m", 0), ("a", "", 1)]
EXTREMES = ("min_ns", "max_ns", "min_self_ns")
PERCENTILES = ("p50_ns", "p90_ns", "p99_ns", "p999_ns")


def random_call(rng, depth=0):
    return (rng.choice(NAMES), rng.randrange(1, 10**rng.randrange(1, 7)),
            *(random_call(rng, depth + 1)
              for _ in range(rng.randrange(3) if depth < 3 else 0)))


def dump_of(path, calls, **system):
    dump = Dump(**system)
    for call in calls:
        dump.call(*call, sleep_ns=call[1] % 7)
    return dump.save(path)


def figures(kprof, *arguments, without=()):
    """Return all about functions and paths that does not depend on ids."""
    def key(row):
        return row["name"], row["module"], row["instance"]

    functions = kprof.functions(*arguments)
    paths, nodes = {0: ()}, {}
    for node in kprof.json("report", "--tree", *arguments)["nodes"]:
        path = (*paths[node.pop("parent")], key(functions[node.pop("label")]))
        paths[node.pop("id")], nodes[path] = path, node
    return nodes, {key(row): {name: value for name, value in row.items()
                              if name not in ("label", *without)}
                   for row in functions.values()}


@pytest.mark.parametrize("seed", range(8))
def test_a_merge_equals_one_run_of_it_all(kprof, tmp_path, seed):
    rng = random.Random(seed)
    runs = [[random_call(rng) for _ in range(rng.randrange(6))]
            for _ in range(3)]
    parts = [dump_of(tmp_path / str(i), run, load=i)
             for i, run in enumerate(runs)]
    whole = dump_of(tmp_path / "whole", sum(runs, []))
    kprof.run("merge", "-o", "sum.gz", *parts)
    assert gzip.decompress((tmp_path / "sum.gz").read_bytes()).startswith(
        b"prof_dump 1\n")
    assert figures(kprof, "sum.gz") == figures(kprof, whole)


@pytest.mark.parametrize("seed", range(8))
def test_a_difference_equals_a_run_of_the_rest(kprof, tmp_path, seed):
    rng = random.Random(seed)
    first, rest = ([random_call(rng) for _ in range(4)] for _ in range(2))
    before = dump_of(tmp_path / "before", first)
    after = dump_of(tmp_path / "after", rest + first, time_ns=4 * 10**9)
    alone = dump_of(tmp_path / "alone", rest)
    inexact = EXTREMES + PERCENTILES
    assert figures(kprof, "--since", before, after, without=inexact) == \
        figures(kprof, alone, without=inexact)
    _, found = figures(kprof, "--since", before, after)
    for key, truth in figures(kprof, alone)[1].items():
        for name in ("max_ns", *PERCENTILES):
            assert found[key][name] == pytest.approx(truth[name], rel=0.25)


def test_each_kind_of_figure_merges_its_own_way(kprof, rich):
    other = rich_dump(host="other", load=5).save(kprof.directory / "other")
    result = kprof.run("merge", "-o", "sum", rich, other)
    assert "Overhead removed: 3.00 ms" in result.stderr
    assert "overlap" not in result.stderr

    report = kprof.json("report", "--by", "task", "sum")
    assert report["metrics"] == {
        "overhead_ns": 3 * 10**6, "noise_floor_ns": 10, "lost_calls": 0,
        "rx": 1000, "busy_ns": 10**9, "drops.no_socket": 8, "balance": -10,
        "deepest": 9, "sizes": 6}
    assert [report["system"][key] for key in ("host", "release", "elapsed_ns")
            ] == ["mixed", "6.12.0", 4 * 10**9]
    assert [(task["exited"], task["calls"], task["max_depth"])
            for task in report["tasks"]] == [(2, 800, 3), (6, 256, 0)]
    assert kprof.json("leaks", "sum")["leaks"][0]["live"] == 1_024_000
    assert len(kprof.json("slow", "sync", "sum")["slow_calls"]) == 2
    text = (kprof.directory / "sum").read_text()
    assert re.findall(r"^site .* events=4 value=(\d+)$", text, re.M) == \
        ["80", "30"]
    assert re.findall(r"^cpu .*value=(\d+)$", text, re.M) == ["400", "600"]
    assert "count=2 sum=18000" in text


def test_an_uncalled_function_has_no_minimum(kprof):
    idle, busy = Dump(load=1), Dump(load=2)
    idle.function("f")
    busy.call("f", 50)
    idle.save(kprof.directory / "idle")
    busy.save(kprof.directory / "busy")
    kprof.run("merge", "-o", "sum", "idle", "busy", "idle")
    assert kprof.functions("sum")["f"]["min_self_ns"] == 50
    assert kprof.functions("sum")["f"]["min_ns"] == 50


def test_merging_overlapping_snapshots_warns(kprof, rich):
    assert "count twice" in kprof.run("merge", rich, rich).stderr


@pytest.mark.parametrize("old, new, cause", [
    ("name=rx value=500 kind=counter", "name=rx value=1 kind=gauge",
     "rx differs in kind"),
    ("lo=0 hi=63", "lo=0 hi=31", "sizes differs in buckets"),
    ("name=slab kind=resource", "name=slab kind=sum", "slab differs in kind"),
    ("end records", "and records", "cut short")])
def test_a_failed_merge_leaves_the_old_output(kprof, rich, old, new, cause):
    (kprof.directory / "odd").write_text(rich.read_text().replace(old, new))
    (kprof.directory / "sum").write_text("precious")
    assert cause in kprof.error("merge", "-o", "sum", rich, "odd")
    assert (kprof.directory / "sum").read_text() == "precious"
    assert len(list(kprof.directory.iterdir())) == 3


def test_each_kind_of_figure_subtracts_its_own_way(kprof, rich):
    later = rich_dump(time_ns=3_500_000_000)
    later.metric("rx", 600, group="net")
    later.add("cpu", metric=later.metrics["rx", None]["id"], cpu=1, value=100)
    later.metric("balance", -2, "gauge", group="net")
    later.metric("drops", 1, group="net", slot="no_socket")  # it was reloaded
    later.add("site", counter=1, node=later.node("write", "copy")["id"],
              at="grab+0x10", module="ext4", events=1, live=1, value=8)
    later.records.remove(("task", dict(pid=41, name="dd", calls=400,
                                       cpu_ns=800_300, max_depth=3)))
    later.add("task", name="dd", exited=1, calls=450, cpu_ns=900_300)
    path = later.save(kprof.directory / "later")

    changes = kprof.json("metrics", "--per-cpu", rich, path)["changes"]
    assert [(row["name"], row["cpu"], row["value"], row["per_second"])
            for row in changes] == [
        ("rx", None, 100, 200), ("rx", 1, 100, 200),
        ("drops.no_socket", None, 1, 2), ("balance", None, -2, None)]
    (task,) = kprof.json("report", "--by", "task", "--since", rich,
                         path)["tasks"]
    assert (task["name"], task["calls"], task["cpu_ns"]) == ("dd", 50, 100_000)


@pytest.mark.parametrize("system, cause", [
    ({"generation": 2}, "reset between the two snapshots"),
    ({"load": 78}, "reloaded"),
    ({"time_ns": 2 * 10**9}, "give the earlier one first")])
def test_unrelated_snapshots_are_not_subtracted(kprof, rich, system, cause):
    later = rich_dump(**system).save(kprof.directory / "later")
    assert cause in kprof.error("report", "--since", rich, later)
    assert cause in kprof.error("metrics", rich, later)


def runs(kprof, side, *per_call, calls=100, name="f"):
    paths = []
    for i, ns in enumerate(per_call):
        dump = Dump()
        dump.metric("noise_floor_ns", 10, "gauge")
        dump.call(name, ns, times=calls)
        paths.append(dump.save(kprof.directory / f"{side}{i}"))
    return paths


def test_diff_compares_time_per_call_and_calls(kprof):
    before, after = Dump(), Dump()
    before.call("f", 1000, ("gone", 500), times=10)
    after.call("f", 1200, ("new", 50), times=30, sleep_ns=1750)
    paths = [before.save(kprof.directory / "before"),
             after.save(kprof.directory / "after")]

    def rows(*options):
        return {row["name"]: (row["before_ns"], row["after_ns"],
                              row["change_percent"], row["low_percent"],
                              row["calls_change_percent"]) for row in
                kprof.json("diff", *options, *paths)["functions"]}

    assert rows("--value", "self_ns") == {
        "f": (1000, 1200, 20, None, 200),
        "gone": (500, None, None, None, -100),
        "new": (None, 50, None, None, None)}
    assert rows()["f"][:2] == (1500, 1250)
    assert rows("--value", "wall_ns")["f"][2] == 100
    assert list(rows("-f", "g*")) == ["gone"]
    assert list(rows("--min-calls", 20)) == ["f", "new"]
    assert re.search(r"1.50 us +1.25 us +-16.7% +10 +30 +\+200.0% +f\n",
                     kprof.text("diff", *paths))


# With no spread before, the interval is Student's, whose t is in any table.
@pytest.mark.parametrize("count, t", [(2, 12.706), (4, 3.182), (10, 2.262),
                                      (30, 2.045)])
def test_the_interval_is_students(kprof, count, t):
    (row,) = kprof.json(
        "diff", *runs(kprof, "before", 1000, 1000), "--vs",
        *runs(kprof, "after", *[1090, 1110] * (count // 2)))["functions"]
    margin = t / (count - 1) ** 0.5
    assert row["change_percent"] == pytest.approx(10)
    assert 10 - row["low_percent"] == pytest.approx(margin, rel=0.001)
    assert row["high_percent"] - 10 == pytest.approx(margin, rel=0.001)


def test_the_interval_covers_the_truth_95_times_in_100(kprof):
    rng = random.Random(4)
    paths = []
    for i, mean in enumerate([10_000] * 5 + [12_000] * 4):
        dump = Dump()
        for name in range(2000):
            dump.call(str(name), round(rng.gauss(mean, mean / 20)))
        paths.append(dump.save(kprof.directory / str(i)))
    rows = kprof.json("diff", *paths[:5], "--vs", *paths[5:])["functions"]
    covered = sum(row["low_percent"] <= 20 <= row["high_percent"]
                  for row in rows)
    assert 0.935 < covered / 2000 < 0.97


@pytest.mark.parametrize("before, after, status", [
    ([1000], [1050], 0),
    ([1000], [1051], 1),
    ([1000], [500], 0),
    ([1000, 1001, 999], [1100, 1101, 1099], 1),
    ([1000, 1200, 800], [1100, 1300, 900], 0),  # the runs differ more
    ([2], [9], 0),                              # under the noise floor
    ([0], [900], 1)])
def test_the_gate(kprof, before, after, status):
    result = kprof.run("diff", "--fail-over", "5%", *runs(kprof, "a", *before),
                       "--vs", *runs(kprof, "b", *after), status=status)
    assert ("FAIL" in result.stdout) == bool(status)
    assert ("rose by more than 5%: f" in result.stderr) == bool(status)


@pytest.mark.parametrize("gate", [[], ["--fail-over", "5%"]])
def test_noisy_runs_are_inconclusive(kprof, gate):
    before = runs(kprof, "a", 1000, 1001)
    noisy = [*gate, *before, "--vs", *runs(kprof, "b", 500, 3000)]
    (row,) = kprof.json("diff", *noisy)["functions"]
    assert row["low_percent"] == row["least_percent"] == -100
    assert row["inconclusive"] and not row["regressed"]
    assert re.search(r"inconclusive for 1 function: .*: f\n",
                     kprof.text("diff", *noisy))
    for steady in (1000, 1001), (500, 501):
        assert "inconclusive" not in kprof.text(
            "diff", *gate, *before, "--vs", *runs(kprof, "c", *steady))


def test_a_gate_with_nothing_to_judge_fails(kprof):
    result = kprof.run("diff", "--fail-over", "5%", *runs(kprof, "a", 1000),
                       *runs(kprof, "b", 1000, name="g"), status=1)
    assert "nothing to judge" in result.stderr


def test_diff_and_merge_admit_losses(kprof, rich):
    dump = rich_dump(load=1)
    dump.metric("lost_calls", 3)
    dump.save(kprof.directory / "lossy")
    assert "lossy:   lost_calls 3" in kprof.text("diff", rich, "lossy")
    assert [run["lost"] for run in kprof.json("diff", rich, "lossy")["runs"]] \
        == [{}, {"lost_calls": 3}]
    for command in ("diff", "merge"):
        assert "lost_calls=3" in \
            kprof.run(command, "--strict", rich, "lossy", status=1).stderr
