# SPDX-License-Identifier: GPL-2.0
"""The page of kprof html, used in a real browser."""

import random
import subprocess
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

import consumers
from deferred_dump import deferred_dump
from export_sample import (HOSTILE, LARGEST, Sample, as_text, hostile,
                           reported, run, typical)
from kprof_dumps import counted_dump, rotated_dump
from traces_dump import traces_dump
from values_dump import values_dump
from waits_dump import waits_dump

TABS = ["flame", "functions", "tasks", "calls", "counters", "setup"]


class Page:
    def __init__(self, browser):
        self.browser = browser

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def each(self, selector, expression="e.textContent"):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])]"
            f".map(e => {expression})", selector)

    def named(self, selector, text):
        return self.each(selector, "e")[self.each(selector).index(text)]

    def press(self, value):
        self.find(f"button[value={value}]").click()

    def type(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def row(self, depth):
        """Return the label and the width, in percent, of a row's boxes."""
        boxes = self.each(".box", "[e.offsetTop, e.textContent, "
                          "parseFloat(e.style.width)]")
        return {text: round(width, 1) for top, text, width in boxes
                if top == 20 * depth}

    def resize(self, width, height=800):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1,
            "mobile": False})

    def table(self, selector):
        return self.each(f"{selector} tr:has(td)",
                         "[...e.cells].map(cell => cell.textContent)")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with consumers.chromium(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


@pytest.fixture
def show(kprof_path, browser, tmp_path):
    def show(*samples, options=(), width=1280):
        Page(browser).resize(width)
        dumps = [sample if isinstance(sample, Path) else
                 sample.save(tmp_path / f"dump{number}")
                 for number, sample in enumerate(samples)]
        run(kprof_path, "html", *options, *dumps, "-o", tmp_path / "p.html")
        browser.get((tmp_path / "p.html").as_uri())
        return Page(browser)

    yield show
    assert browser.get_log("browser") == []
    assert browser.execute_script(
        "return performance.getEntriesByType('resource')") == []


def test_flame__widths_are_the_reports(kprof_path, show, tmp_path):
    page = show(typical())
    assert sum(reported(kprof_path, tmp_path / "dump0", "self_ns")) == 100000
    assert page.row(0) == {"all: 100 µs": 100}
    assert page.row(1) == {"vfs_write": 63.6, "walk": 28, "still_open": 7,
                           "": 0.5}
    assert page.row(2)["ext4_write [ext4]"] == 50
    assert "4.20 µs of overhead removed" in page.find("#summary").text


def test_flame__zooms_and_goes_back(show):
    page = show(typical())
    page.named(".box", "ext4_write [ext4]").click()
    assert page.row(3) == {"copy": 60}
    page.browser.refresh()
    assert page.row(3) == {"copy": 60}
    page.type(Keys.ESCAPE)
    assert page.row(3) == {"copy": 16}
    page.browser.back()
    consumers.eventually(lambda: page.row(3) == {"copy": 60})


def test_flame__tooltip_gives_the_figures(show):
    page = show(typical())
    ActionChains(page.browser).move_to_element(
        page.named(".box", "vfs_write")).perform()
    assert page.find("#tooltip").text.splitlines() == [
        "vfs_write", "63.6 µs, 63.6% of all", "10.0 µs in itself",
        "100 calls, 636 ns each"]


@pytest.mark.parametrize("query, matched", [
    ("walk", "28.0 µs, 28.0%"),         # recursion counts once
    ("^(poll|net_rx)$", "7.90 µs, 7.9%"),
    ("[ext4]", "51.3 µs, 51.3%"),
    ("(", "0 ns, 0.0%")])
def test_flame__search_adds_up_its_matches(show, query, matched):
    page = show(typical())
    page.type("/", query)
    assert page.find("#matched").text == f"Matched {matched} of all"
    assert bool(page.each(".box.match")) == (query != "(")


def test_flame__switches_between_values(show):
    page = show(typical())
    page.press("off_cpu_ns")
    assert page.each(".box") == ["all: 507 µs", "vfs_write",
                                 "ext4_write [ext4]"]
    page.press("slab_live_bytes")
    assert page.row(0) == {"all: 500 KiB": 100}
    assert page.row(3) == {"leak+0x10 [ext4]": 100}
    page.named("option", "retries").click()
    assert page.each(".box") == ["all: 33", "vfs_write"]


def test_flame__bottom_up_starts_with_self_time(show):
    page = show(typical())
    page.press("up")
    assert page.row(1)["copy"] == 46.5
    assert page.row(1)["walk"] == 12
    assert page.row(2)["ext4_write [ext4]"] == 30


def test_functions__sort_and_filter(show):
    page = show(typical())
    page.press("functions")
    assert page.table("#functions")[0][:4] == \
        ["copy", "217", "46.5 µs", "46.5 µs"]
    page.named("th button", "Sleep").click()
    page.named("th button", "Calls").click()
    page.named("th button", "Calls").click()
    calls = [int(row[1]) for row in page.table("#functions")]
    assert calls == sorted(calls) and sum(calls) == 446
    page.type("/", "show")
    assert [row[:2] for row in page.table("#functions")] == \
        [["show", "1"], ["show#2", "2"], ["show [ext4]", "3"]]


def test_details__histogram_callers_and_callees(show):
    page = show(typical())
    page.press("functions")
    page.named("#functions .link", "vfs_write").click()
    assert page.each("aside .histogram [title]", "e.title") == \
        ["256 ns to 319 ns: 90", "5.12 µs to 6.14 µs: 10"]
    page.named("aside .link", "ext4_write [ext4]").click()
    page.named("aside .link", "copy").click()
    assert page.table("#callers-0") == [
        ["ext4_write [ext4]", "200", "30.0 µs"], ["walk", "16", "16.0 µs"],
        ["(no hooked caller)", "1", "500 ns"]]
    page.named("aside button", "Graph of callers").click()
    assert page.row(0) == {"copy: 46.5 µs": 100}
    assert page.row(2) == {"vfs_write": 64.5, "walk": 34.4}


def test_tables__tasks_calls_and_counters(show):
    sample = typical()
    sample.metric("huge", LARGEST)
    sample.metric("lost_paths", 1234, group="profiler")
    sample.add("bucket", metric=sample.metric("sizes", 5, "histogram"),
               lo=65, hi=LARGEST, count=5)
    page = show(sample)
    assert "lost_paths 1,234" in page.find("#losses").text
    page.press("tasks")
    assert [row[:4] for row in page.table("#tasks")] == [
        ["writer", "42", "100", "60.0 µs"], ["sh", "3 exited", "9", "900 ns"]]
    page.press("calls")
    assert page.table("#slow")[0][-1] == "vfs_write › ext4_write [ext4]"
    assert page.table("#inflight") == \
        [["still_open", "poller", "43", "sleeping", "1", "1.50 s"]]
    page.press("counters")
    values = {row[0]: row[1] for row in page.table("#tables")}
    assert (values["packets.ack"], values["balance"], values["huge"]) == \
        ("9", "-5", f"{LARGEST:,}")
    assert page.each(".histogram span", "e.title") == ["65 and more: 5"]
    assert "lost_calls" not in values
    page.type("/", "lost_c")
    assert [row[:2] for row in page.table("#tables")] == [["lost_calls", "0"]]


def test_diff__shows_growth_and_what_is_gone(show):
    before, after = typical(), typical(copy_ns=76500)
    before.call(0, "gone", calls=1, self_ns=25000)
    page = show(before, after)

    def tint(label):
        colour = page.named(".box", label).value_of_css_property(
            "background-color")
        red, _, blue, _ = map(float, colour[5:-1].split(","))
        return (red > blue) - (red < blue)

    assert (tint("vfs_write"), tint("walk")) == (1, 0)
    assert "gone" not in page.row(1)
    page.press("before")
    assert (page.row(1)["gone"], tint("gone")) == (20, -1)
    page.press("functions")
    rows = page.table("#functions")
    assert rows[0][:6] == ["copy", "217", "217", "214 ns", "429 ns", "+100.0%"]
    assert (rows[-1][0], rows[-1][-1]) == ("gone", "-25.0 µs")
    page.named(".link", "gone").click()
    assert ["Calls", "1", ""] in page.table("aside")
    for tab in TABS:
        page.press(tab)


def test_estimates__are_marked_and_have_ranges(show):
    page = show(rotated_dump())
    assert page.row(0) == {"all: ≈6.00 ms": 100}
    assert "Estimated: " in page.find("#caveats").text
    page.press("functions")
    assert [row[:5] for row in page.table("#functions")] == [
        ["rare", "10", "≈5.00 ms", "6.00 ms", "6.00 ms to 6.00 ms"],
        ["hot", "10,000", "≈1.00 ms", "≈1.00 ms", "900 µs to 1.20 ms"]]
    page.named(".link", "hot").click()
    assert ["Self range", "700 µs to 1.40 ms"] in page.table("aside")


def test_counts__come_first_and_without_times(show):
    page = show(counted_dump())
    assert [[cell for cell in row if cell] for row in page.table("#functions")
            ] == [["often", "900"], ["at_times", "5"]]
    page.named(".link", "often").click()
    assert ["Total", ""] in page.table("aside")
    page.press("flame")
    assert "only counted" in page.find("#graph").text

    dump = counted_dump()
    dump.add("task", pid=41, name="dd", calls=905)
    page = show(dump)
    page.press("tasks")
    assert page.table("#tasks") == [["dd", "41", "905"]]

    page = show(rotated_dump(), counted_dump())
    assert "The timing differs" in page.find("#caveats").text
    assert "NaN" not in page.find("#functions").text


def test_names__stay_text(show):
    page = show(hostile(), options=["--title", "</title><b>@DATA@"])
    names = set(map(as_text, HOSTILE))
    assert page.find("h1").text == "</title><b>@DATA@"
    page.named(".box", "__proto__").click()
    assert page.find("aside h2").text == "__proto__"
    for tab, table in (("functions", "functions"), ("tasks", "tasks"),
                       ("calls", "slow"), ("setup", "skipped")):
        page.press(tab)
        assert {row[0] for row in page.table(f"#{table}")} == names
    for tab in TABS:
        page.press(tab)
        assert page.each("img") == [] and len(page.each("script")) == 2


def test_an_empty_profile__says_so(show):
    page = show(Sample())
    assert "No call path" in page.find("#graph").text
    for tab in TABS:
        page.press(tab)


def test_a_large_profile__draws_only_what_can_be_seen(show):
    sample, draw = Sample(), random.Random(1)
    for number in range(30000):
        sample.call(draw.randrange(number + 1), f"f{number}", calls=1,
                    self_ns=1000)
    page = show(sample)
    assert page.row(0) == {"all: 30.0 ms": 100}
    assert 100 < len(page.each(".box")) < 3000
    page.press("functions")
    assert len(page.table("#functions")) == 200
    page.find(".more").click()
    assert len(page.table("#functions")) == 1000


def test_the_deepest_tree__opens(show):
    sample = Sample()
    sample.nodes = [{"id": id, "parent": id - 1, "self_ns": id // 4096,
                     "function": sample.function("f")}
                    for id in range(1, 4097)]
    assert len(show(sample).each(".box")) == 4097


def test_html__a_bad_dump_leaves_the_old_page(kprof_path, tmp_path):
    good, page = typical().save(tmp_path / "good"), tmp_path / "p.html"
    (tmp_path / "bad").write_text("prof_dump 1\n")
    page.write_text("old")
    done = subprocess.run([kprof_path, "html", good, tmp_path / "bad",
                           "-o", page], capture_output=True)
    assert done.returncode == 1 and page.read_text() == "old"


def test_errors_and_values__have_tabs(show):
    page = show(values_dump())
    page.press("errors")
    assert [row[:5] for row in page.table("#errors")] == [
        ["4", "EIO", "open", "__x64_sys_open", "turned from ENOENT of check"],
        ["3", "EINVAL", "check", "__x64_sys_open", ""],
        ["1", "EPROBE_DEFER", "deep (guessed) (inferred)", "worker", ""]]
    assert len(page.table("#handled")) == 3
    page.press("splits")
    first, hostile_text, other = (row[2:4] for row in page.table("#splits"))
    assert (first, other) == (["O_BIG", "6"], ["[other]", "1"])
    assert hostile_text[0].startswith('=a b\\x0a;"\\x5c<')


def test_timeline__opens_from_a_slow_call_and_zooms(show):
    def row(level):
        width = page.find("#timeline").rect["width"]
        return {text: round(100 * pixels / width) for top, text, pixels in
                page.each(".span",
                          "[e.offsetTop, e.textContent, e.offsetWidth]")
                if text and top == 20 * level}

    page = show(traces_dump())
    page.press("calls")
    assert len(page.table("#slow")) == 5
    page.each("#slow tr:last-child button", "e")[-1].click()
    assert row(0) == {"write": 100} and row(2) == {"lookup": 17, "refuse": 8}
    assert page.each(".span.failed") == ["write", "refuse"]
    page.named(".span", "charge").click()
    assert row(2) == {"lookup": 33, "refuse": 17}
    page.type(Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert row(2) == {"refuse": 100}
    assert "refuse = -28 ENOSPC" in page.find("#timeline-info").text
    page.type("-")
    assert row(2)["refuse"] == 50
    ActionChains(page.browser).drag_and_drop_by_offset(
        page.named(".span", "refuse"), 600, 0).perform()
    assert row(2)["lookup"] > 70
    zoomed = row(2)
    consumers.eventually(lambda: "range=" in page.browser.current_url and
                         page.browser.execute_script(
                             "return location.hash.includes(state.range)"))
    page.browser.refresh()
    assert row(2) == zoomed
    page.find("#zoom-all").click()
    assert row(2) == {"lookup": 17, "refuse": 8}
    page.find("#timeline-call option:nth-child(4)").click()
    assert "9 short calls were only summed up" in page.find("#tables").text


def test_timeline__has_arrows_to_deferred_work_and_back(show):
    page = show(deferred_dump())
    assert "from send" in page.find("#flame").text
    page.press("timeline")
    assert page.each(".span") == ["[work]", "crypt"]
    page.find("#deferred-by button").click()
    queue, arrow = page.named(".span", "queue"), page.find("#handovers button")
    assert queue.rect["x"] <= arrow.rect["x"] + arrow.rect["width"] <= \
        queue.rect["x"] + queue.rect["width"]
    arrow.click()
    assert "30.0 \u00b5s before" in page.find("#deferred-by").text


def test_wakers__show_in_the_graph_and_the_timeline(show):
    page = show(waits_dump())
    page.press("woken_ns")
    assert {"wait_commit", "--", "by wake_up", "by jbd2"} <= \
        set(page.each(".box"))
    page.press("calls")
    assert "jbd2" in page.table("#slow")[0]
    page.press("timeline")
    assert page.each(".waker") == ["jbd2", "[hardirq] disk_irq"]
    width = page.find("#timeline").rect["width"]
    # An arrow stands where its sleep ends, and points at the call that slept.
    assert [(round(7 * left / width), top) for left, top in
            page.each(".arrow", "[e.offsetLeft, e.offsetTop]")] == \
        [(7, 40), (2, 20)]
    assert page.table("#sleeps")[0][-2:] == ["jbd2", "commit \u203a wake_up"]
    assert "1 shorter sleeps were not kept" in page.find("#tables").text
