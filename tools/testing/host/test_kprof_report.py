# SPDX-License-Identifier: GPL-2.0
"""kprof report, and the other commands that print one saved dump."""

import math
import random
import re

import pytest

from kprof_dumps import NASTY, Dump, rich_dump

READERS = [("report",), ("report", "--tree"), ("report", "--by", "task"),
           ("report", "--by", "module"), ("report", "--callers", "copy"),
           ("report", "--hist", "sync"), ("metrics",), ("slow", "sync"),
           ("inflight",), ("leaks",)]


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def test_each_figure_prints_under_its_own_name(kprof):
    keys = """calls calls_made self_ns total_ns sleep_ns wait_ns hardirq_ns
        softirq_ns nmi_ns overhead_ns min_total_ns max_total_ns min_self_ns
        max_self_ns min_ns max_ns""".split()
    truth = {key: 1000 + i for i, key in enumerate(keys)}
    dump = Dump()
    dump.function(("f", "m", 0)).update(truth)
    path = dump.save(kprof.directory / "dump")
    truth.update(name="f", module="m", irq_ns=1006 + 1007 + 1008,
                 wall_ns=sum(range(1003, 1009)))
    (row,) = kprof.json("report", path)["functions"]
    assert {key: row[key] for key in truth} == truth
    (row,) = kprof.csv("report", path)
    assert {key: row[key] for key in truth} == \
        {key: str(value) for key, value in truth.items()}


def test_the_flat_report(kprof, rich):
    lines = kprof.text("report", rich).splitlines()
    assert lines[0] == "2.00 s of Linux 6.12.0 on box, 2 CPUs; filter *"
    assert lines[3].split()[:6] == ["210", "405", "us", "46.1%", "405", "us"]
    assert [re.split("  +", line)[-1] for line in lines[2:13]] == [
        "function", "copy", "write", "sync [ext4]", "walk", "read", "tick",
        "twin [usb]", "tiny", "twin#2", "twin"]
    assert [line.split()[-1] for line in lines if " ~ " in line] == ["tiny"]
    assert any(line.startswith("~ under the noise floor") for line in lines)


def test_json_has_the_metrics_by_flat_name(kprof, rich):
    metrics = kprof.json("report", rich)["metrics"]
    assert (metrics["drops.no_socket"], metrics["balance"]) == (4, -5)


def test_uncalled_functions_appear_on_request(kprof, rich):
    assert set(kprof.functions("--all", rich)) - set(kprof.functions(rich)) \
        == {"idle"}


@pytest.mark.parametrize("key, first", [
    ("calls", "copy"), ("total", "write"), ("sleep_ns", "sync"),
    ("wait", "read"), ("p99", "walk"), ("max", "sync"), ("name", "copy")])
def test_sort_and_limit(kprof, rich, key, first):
    assert list(kprof.functions("--sort", key, "-n", 1, rich)) == [first]


@pytest.mark.parametrize("ns, text", [
    (999, "999 ns"), (1000, "1.00 us"), (9_996, "10.0 us"),
    (999_499, "999 us"), (999_500, "1.00 ms"), (61_500_000_000, "61.5 s"),
    (10**13, "10000 s")])
def test_times_have_readable_units(kprof, ns, text):
    dump = Dump()
    dump.call("f", ns)
    assert f"    1  {text:>7}  100.0%" in \
        kprof.text("report", "-", stdin=dump.text().encode())


def test_percentiles_are_within_the_stated_error(kprof):
    rng = random.Random(3)
    dump, truth = Dump(), {}
    for name in range(40):
        truth[str(name)] = sorted(int(2 ** rng.uniform(name, name + 2))
                                  for _ in range(rng.choice([1, 100, 1000])))
        for ns in truth[str(name)]:
            dump.call(str(name), ns)
    rows = kprof.functions("-", stdin=dump.text().encode())
    for name, times in truth.items():
        for key, permille in (("p50_ns", 500), ("p90_ns", 900),
                              ("p99_ns", 990), ("p999_ns", 999)):
            exact = times[math.ceil(len(times) * permille / 1000) - 1]
            assert rows[name][key] == pytest.approx(exact, rel=0.112)
            assert times[0] <= rows[name][key] <= times[-1]


def test_the_tree(kprof, rich):
    nodes = kprof.json("report", "--tree", rich)["nodes"]
    assert pick(nodes[:4], "depth", "name", "calls", "total_ns") == [
        (1, "write", 100, 800_300), (2, "copy", 200, 400_300),
        (3, "tiny", 100, 300), (1, "sync", 100, 30_000)]
    assert [node["parent"] for node in nodes[:3]] == \
        [0, nodes[0]["id"], nodes[1]["id"]]
    assert sum(node["self_ns"] for node in nodes) == \
        sum(row["self_ns"] for row in kprof.functions(rich).values())
    assert re.search(r"write\n.*  {4}copy\n.*~ {6}tiny\n",
                     kprof.text("report", "--tree", rich))


def test_pruning_and_ordering_the_tree(kprof, rich):
    def names(*options):
        nodes = kprof.json("report", "--tree", *options, rich)["nodes"]
        return [node["name"] for node in nodes]

    assert names("--min", "10%") == ["write", "copy"]
    assert names("--depth", 1, "-n", 3) == ["write", "sync", "walk"]
    assert names("--sort", "sleep")[0] == "sync"
    assert names("--sort", "slab_total_count", "--min", 0.1) == \
        ["write", "copy", "read"]


def test_an_open_call_stands_above_its_finished_callees(kprof):
    dump = Dump()
    dump.call("small", 5)
    dump.call("inner", 100, above=("open",))
    dump.node("unused")
    nodes = kprof.json("report", "-t", "-", stdin=dump.text().encode())
    assert pick(nodes["nodes"], "name", "calls") == \
        [("open", 0), ("inner", 1), ("small", 1)]


def test_callers_and_callees(kprof, rich):
    def rows(view, name):
        return pick(kprof.json("report", f"--{view}", name, rich)[view],
                    "name", "calls", "total_ns")

    assert rows("callers", "copy") == \
        [("write", 200, 400_300), ("read", 10, 5000)]
    assert rows("callers", "tick") == [("[hardirq]", 2, 1800)]
    assert rows("callees", "copy") == [("tiny", 100, 300)]
    # Recursion counts each call, and no time twice.
    assert rows("callers", "walk") == [("", 1, 30_000), ("walk", 2, 0)]
    assert rows("callees", "walk") == [("walk", 2, 20_000)]


def test_functions_of_one_name_stay_apart(kprof, rich):
    def callers(name):
        return pick(kprof.json("report", "--callers", name, rich)["callers"],
                    "function", "total_ns")

    assert callers("twin") == \
        [("twin [usb]", 400), ("twin#2", 200), ("twin", 100)]
    assert callers("twin#2") == [("twin#2", 200)]


def test_names_made_to_look_like_labels_stay_apart(kprof):
    dump = Dump()
    for key in (("a", "m", 0), "a [m]", ("a", "", 1), "a#2", "a", "[nmi]"):
        dump.call(key, 1, above=("[hardirq]",))
    dump.node("[nmi]")
    labels = kprof.functions("-", stdin=dump.text().encode())
    assert len(labels) == 6 and "[nmi]" not in labels


def test_a_name_also_means_its_clones(kprof):
    dump = Dump()
    dump.call("top", 1, ("f.isra.0", 7), ("fx", 1))
    report = kprof.json("report", "--callers", "f", "-",
                        stdin=dump.text().encode())
    assert pick(report["callers"], "function", "name") == [("f.isra.0", "top")]


def test_an_unknown_function_gets_near_names(kprof, rich):
    assert "no function cpoy. Near names: copy" in \
        kprof.error("report", "--hist", "cpoy", rich)


def test_histograms(kprof, rich):
    def buckets(name):
        return pick(kprof.json("report", "--hist", name, rich)["buckets"],
                    "lo", "hi", "count")

    assert buckets("sync") == [(256, 319, 99), (1_835_008, 2_097_151, 1)]
    assert buckets("sizes") == [(0, 63, 2), (64, 2**64 - 1, 1)]
    assert re.search(r"256 ns +319 ns +99 +99.0%  #{40}\n.* 100.0%  #\n",
                     kprof.text("report", "--hist", "sync", rich))


def test_by_module_and_by_task(kprof, rich):
    assert pick(kprof.json("report", "--by", "module", rich)["modules"],
                "name", "functions", "calls", "self_ns") == [
        ("vmlinux", 8, 427, 847_400), ("ext4", 1, 100, 30_000),
        ("usb", 1, 1, 400)]
    assert pick(kprof.json("report", "--by", "task", rich)["tasks"],
                "pid", "exited", "cpu_ns") == \
        [(41, 0, 800_300), (0, 3, 77_500)]


def test_skipped_and_partial_functions_are_named(kprof):
    dump = rich_dump()
    dump.function("copy")["partial"] = 1
    path = dump.save(kprof.directory / "dump")
    text = kprof.text("report", path)
    assert re.search(r"\* +copy\n", text)
    assert re.search(r"Unhooked on the way.*\n  copy\n", text)
    assert kprof.json("report", path)["partial"] == ["copy"]
    assert list(kprof.functions("--partial", path)) == ["copy"]
    assert re.search(r"unsafe +it switches stacks",
                     kprof.text("report", "--skipped", path))


def test_a_partial_function_with_a_reason_is_not_called_unhooked(kprof):
    dump = rich_dump()
    dump.function("copy").update(partial=1, reason="another tracer has it")
    text = kprof.text("report", dump.save(kprof.directory / "dump"))
    assert "Calls of copy are missing: another tracer has it.\n" in text
    assert "Unhooked on the way" not in text


def test_metrics(kprof, rich):
    rows = kprof.json("metrics", "--per-cpu", "-m", "net", rich)["changes"]
    assert pick(rows, "name", "cpu", "value", "per_second", "cpu_percent") == [
        ("rx", None, 500, 250, None), ("rx", 0, 200, 100, None),
        ("rx", 1, 300, 150, None), ("busy_ns", None, 5e8, 2.5e8, 25),
        ("drops.no_socket", None, 4, 2, None),
        ("balance", None, -5, None, None), ("deepest", None, 9, None, None),
        ("sizes", None, 3, 1.5, None)]
    text = kprof.text("metrics", rich)
    assert re.search(r"busy_ns +500 ms +25.00% CPU", text)
    assert "lost_calls" not in text
    assert "lost_calls" in kprof.text("metrics", "--all", rich)


def test_metrics_per_cpu_is_a_table_of_cpus_by_metrics(kprof):
    dump = Dump()
    shares = {"busy_ns": {1: 5 * 10**8, 12: 10**8}, "rx": {0: 7, 12: 5},
              "x" * 90: {3: 1}}
    for name, cpus in shares.items():
        number = dump.metric(name, sum(cpus.values()), group="net",
                             unit="ns" if name == "busy_ns" else "")
        for cpu, value in cpus.items():
            dump.add("cpu", metric=number, cpu=cpu, value=value)
    text = kprof.text("metrics", "--per-cpu", "-m", "net",
                      dump.save(kprof.directory / "dump"))
    assert """
 cpu  busy_ns  rx
   0        0   7
   1   25.00%   0
  12    5.00%   5

 cpu  """ + "x" * 90 + "\n   3" + "1".rjust(92) in text, text


def test_a_weighted_histogram_is_not_called_samples(kprof):
    paths = []
    for weight in "bytes", "":
        dump = Dump()
        number = dump.metric("sizes", 3072, "histogram", "net", unit="bytes",
                             weight=weight)
        dump.add("bucket", metric=number, lo=0, hi=63, count=3072)
        paths.append(dump.save(kprof.directory / f"dump{weight}"))
    assert re.search(r"sizes +3.00 KiB +1.50 KiB/s",
                     kprof.text("metrics", paths[0]))
    assert "each count is a sum of bytes, 3072 in all" in \
        kprof.text("report", "--hist", "sizes", paths[0])
    assert "kind or unit" in kprof.error("merge", "-o", "sum", *paths)


def test_slow_calls(kprof, rich):
    report = kprof.json("slow", "sync", rich)
    assert pick(report["slow_calls"], "pid", "wall_ns", "sleep_ns", "path") \
        == [(42, 2_000_300, 2_000_000, ["sync"])]
    assert not kprof.json("slow", "-t", "3ms", "sync", rich)["slow_calls"]
    assert not kprof.json("slow", "copy", rich)["slow_calls"]


def test_the_threshold_of_slow_calls_lies_above_the_p99(kprof):
    dump = Dump()
    for ns in [1000] * 198 + [5000, 9000]:
        dump.call("f", ns)
        dump.add("slow", function=1, node=1, wall_ns=ns)
    report = kprof.json("slow", "f", dump.save(kprof.directory / "dump"))
    assert report["threshold_ns"] == 1024
    assert pick(report["slow_calls"], "wall_ns") == [(9000,), (5000,)]


def test_inflight_puts_the_longest_stuck_first(kprof, rich):
    def rows(*options):
        return pick(kprof.json("inflight", *options, rich)["inflight"],
                    "pid", "name")

    assert rows() == [(42, "write"), (42, "copy"), (41, "write"), (41, "copy")]
    assert rows("--min-age", "4") == rows()[:2]
    assert rows("--pid", 41) == rows()[2:]


def test_leaks(kprof, rich):
    def rows(*options):
        return pick(kprof.json("leaks", *options, rich)["leaks"],
                    "counter", "live", "live_count", "at", "path")

    assert rows() == [("slab", 512_000, 1000, "grab+0x10", ["write", "copy"]),
                      ("pages", 4096, 1, "page+0x8", [])]
    assert rows("--min-age", "1ms") == rows("--counter", "slab") == rows()[:1]
    text = kprof.text("leaks", rich)
    assert "slab: 512000 bytes live in 1000 objects, on 1 path" in text
    assert "pages: 4096 bytes live" in text


def test_leaks__list_no_byte_twice(kprof):
    def rows(track, *options):
        dump = Dump()
        dump.add("setting", name="track", value=track)
        for number, name in enumerate(("pages", "vmalloc"), 1):
            dump.add("counter", id=number, name=name, kind="resource",
                     unit="bytes")
        site = dict(node=dump.node("probe")["id"], at="probe+0x9", live=1)
        dump.add("site", counter=2, value=16384, **site)
        dump.add("site", counter=1, value=8192, kept_by="vmalloc", **site)
        dump.add("site", counter=1, value=4096, via="grab", **site)
        saved = dump.save(kprof.directory / "dump")
        return pick(kprof.json("leaks", *options, saved)["leaks"],
                    "live", "via", "kept_by")

    area, behind, own = (16384, "", ""), (8192, "", "vmalloc"), \
        (4096, "grab", "")
    assert rows("pages") == [area, behind, own]
    assert rows("pages vmalloc", "--counter", "pages") == [behind, own]
    assert rows("pages vmalloc") == [area, own]
    assert "Left out: 8.00 KiB" in kprof.text("leaks", "dump")


def test_what_was_not_recorded_comes_with_advice(kprof):
    dump = Dump()
    empty = dump.save(kprof.directory / "empty")
    assert "--track slab" in kprof.error("leaks", empty)
    assert "--slow TIME" in kprof.error("slow", "f", empty)
    assert "Nothing is hooked" in kprof.text("report", empty)
    assert kprof.json("report", empty)["functions"] == []


@pytest.mark.parametrize("command", READERS, ids=" ".join)
def test_every_report_admits_losses(kprof, rich, command):
    text = kprof.text(*command, "--strict", rich)
    assert "Overhead removed: 1.50 ms.\nLost: nothing." in text

    dump = rich_dump()
    dump.metric("lost_novel", 7, help="A new kind")
    dump.metric("lost_packets", 9, group="net")
    lossy = dump.save(kprof.directory / "lossy")
    assert "Lost:\n  lost_novel 7  A new kind\nNot" in \
        kprof.text(*command, lossy)
    assert "lost_novel 7" in kprof.run(*command, "--csv", lossy).stderr
    report = kprof.json(*command, lossy)
    assert (report["lost"], report["overhead_ns"]) == \
        ({"lost_novel": 7}, 1_500_000)
    assert "lost_novel=7" in \
        kprof.run(*command, "--strict", lossy, status=1).stderr


@pytest.fixture
def nasty(tmp_path):
    dump = rich_dump(release=NASTY, host=NASTY)
    dump.add("rule", list="under", text=NASTY)
    dump.metric(b"lost_" + NASTY, 1, help=NASTY, unit=NASTY)
    dump.call((NASTY, NASTY, 0), 10**7, ("copy", 1))
    dump.function((NASTY, NASTY, 0))["partial"] = 1
    dump.add("site", counter=1, at=NASTY, module=NASTY, live=1, value=1,
             node=dump.node((NASTY, NASTY, 0))["id"])
    return dump.save(tmp_path / "nasty")


@pytest.mark.parametrize("command", READERS, ids=" ".join)
def test_names_cannot_drive_the_terminal(kprof, nasty, command):
    shown = r'=a b\x0a;"\<\x1b[2J,\xff{}\xe2\x80\xae 7'
    for locale, accent in (("C.UTF-8", "\xe9"), ("C", r"\xc3\xa9")):
        text = kprof.text(*command, nasty, locale=locale)
        assert shown.format(accent) in text
        assert all(line.isprintable() for line in text.split("\n"))
    assert kprof.json(*command, nasty)["lost"]
    assert all(None not in (*row, *row.values())
               for row in kprof.csv(*command, nasty))


def test_names_stay_text_in_json_and_csv(kprof, nasty):
    name = NASTY.decode(errors="backslashreplace")
    assert kprof.json("report", nasty)["functions"][0]["name"] == name
    assert kprof.json("inflight", nasty)["inflight"][0]["task"] == name
    # The quote keeps a spreadsheet from taking "=" for a formula.
    assert kprof.csv("report", nasty)[0]["name"] == \
        "'" + name.replace("\x1b", r"\x1b")
