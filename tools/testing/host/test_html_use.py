# SPDX-License-Identifier: GPL-2.0
"""The page by keyboard, mouse and touch, in a wide and in a narrow window."""

import pytest
from selenium.webdriver import Keys

import consumers
from export_sample import Sample, typical
from kprof_dumps import SAMPLES
from test_html import browser, show

__all__ = ["browser", "show"]

REAL = SAMPLES / "overlay.dump"
LONG = "a_function_with_a_name_as_long_as_they_come.constprop.0.isra.0"


class User:
    """Works the page with one device."""

    def __init__(self, page, device):
        self.page, self.device = page, device
        self.run = page.browser.execute_script

    def use(self, selector, text):
        target = self.page.named(selector, text)
        if self.device == "mouse":
            target.click()
        elif self.device == "keyboard":
            assert target.get_property("tabIndex") == 0
            self.run("arguments[0].focus()", target)
            self.page.type(Keys.ENTER)
        else:
            x, y = self.run("""arguments[0].scrollIntoView({block: "nearest"});
                const r = arguments[0].getBoundingClientRect();
                return [r.x + r.width / 2, r.y + r.height / 2]""", target)
            self.tap(x, y)

    def tap(self, x, y):
        self.run("window.tapped = false; onclick = () => { tapped = true }")
        for kind, points in ("Start", [{"x": x, "y": y}]), ("End", []):
            self.page.browser.execute_cdp_cmd("Input.dispatchTouchEvent", {
                "type": f"touch{kind}", "touchPoints": points})
        consumers.eventually(lambda: self.run("return tapped"))

    @property
    def focus(self):
        return self.run("""const e = document.activeElement;
            return e.id || e.ariaLabel || e.textContent.slice(0, 80)""")

    def sees(self, selector):
        """Whether both ends of an element are in view and not covered."""
        return self.run("""const e = document.querySelector(arguments[0]);
            const r = e.getBoundingClientRect();
            return [r.left + 2, r.right - 2].every(x => e.contains(
                document.elementFromPoint(x, r.y + r.height / 2)))""",
                        selector)


@pytest.fixture(params=[
    (600, "keyboard"),
    *(pytest.param(each, marks=pytest.mark.full) for each in
      [(600, "mouse"), (600, "touch"), (1280, "keyboard"), (1280, "mouse")])],
    ids=lambda each: "%d-%s" % each)
def visit(request, show):
    width, device = request.param

    def visit(*samples):
        page = show(*samples, width=width)
        return page, User(page, device)
    return visit


def many(factor=1):
    """A long table with long names, and boxes far narrower than a pixel."""
    sample = Sample()
    top = sample.call(0, "top", calls=1, self_ns=10**9)
    sample.call(top, LONG, "a_module", calls=123_456_789, self_ns=10**9)
    for number in range(60):
        sample.call(top, f"f{number}", "xfs", calls=number + 1,
                    self_ns=(1000 - number) * factor)
    return sample


def recursive():
    sample = Sample()
    node = 0
    for name, calls, self_ns in [("a", 2, 1), ("f", 924, 20), ("b", 30, 300),
                                 ("f", 7, 4000), ("c", 85_000, 50_000)]:
        node = sample.call(node, name, calls=calls, self_ns=self_ns)
    return sample


def test_relatives__are_kprofs_on_a_real_recursive_profile(show, kprof):
    page = show(REAL)
    nodes = {node["id"]: node
             for node in kprof.json("report", "--tree", REAL)["nodes"]}

    def callers(node):
        parent = nodes.get(node["parent"])
        return [parent["label"], *callers(parent)] if parent else []

    assert len({node["label"] for node in nodes.values()
                if node["label"] in callers(node)}) >= 3

    def full(row):
        return row["name"] + (f" [{row['module']}]" if row["module"] else "")

    cases = [[full(row), view, [
        [full(each) or "(no hooked caller)", each["calls"], each["total_ns"]]
        for each in kprof.json("report", f"--{view}", full(row), REAL)[view]
        if each["function"] == row["label"]]]
        for row in kprof.json("report", REAL)["functions"]
        for view in ("callers", "callees")]
    # The page prints three digits, so it is asked to format kprof's figures.
    shown, wanted = zip(*page.browser.execute_script("""
        return arguments[0].map(([label, view, rows]) => {
            choose({ selected: label }, { replace: true });
            return [[...document.querySelectorAll(`#${view}-0 tr:has(td)`)]
                    .map(row => [...row.cells].map(e => e.textContent)).sort(),
                    rows.map(([name, calls, total]) =>
                             [name, count(calls), time(total)]).sort()];
        })""", cases))
    assert shown == wanted and sum(map(len, shown)) > 50


def test_relatives__count_recursion_and_only_their_own_calls(visit):
    page, user = visit(recursive())
    user.use("#values button", "Calls")
    user.use("#tabs button", "Functions")
    user.use("#functions .link", "f")
    assert page.table("#callers-0") == \
        [["a", "924", "54.3 µs"], ["b", "7", "0 ns"]]
    assert page.table("#callees-0") == \
        [["c", "85,000", "50.0 µs"], ["b", "30", "54.3 µs"]]
    user.use("aside button", "Graph of callers")
    assert page.row(0) == {"f: 931": 100} and page.row(1)["a"] == 99.2
    assert user.sees(".box")


def test_relatives__stay_and_name_their_measure(visit):
    page, user = visit(typical())
    user.use("#values button", "Live slab memory")
    user.use("#tabs button", "Functions")
    user.use("#functions .link", "walk")
    assert page.each("#callees-0 th") == \
        ["Callee", "Calls", "Total", "Live slab memory"]
    assert page.table("#callees-0") == \
        [["walk", "8", "24.0 µs", "0 B"], ["copy", "16", "16.0 µs", "0 B"]]
    user.use("aside .link", "copy")
    user.use("aside .link", "ext4_write [ext4]")
    assert page.table("#callers-0") == \
        [["vfs_write", "100", "50.0 µs", "500 KiB"]]


@pytest.mark.parametrize("threshold, text", [
    (0, "not recorded. To keep them, give a threshold: kprof record --slow"),
    (5_000_000, "No timed call was slower than the threshold of 5.00 ms.")])
def test_no_slow_calls__says_why(show, threshold, text):
    sample = recursive()
    sample.add("setting", name="slow_ns", value=threshold)
    page = show(sample)
    page.press("calls")
    assert text in page.find("#tables").text
    assert "None." not in page.find("#tables").text


def test_panel__opens_in_view_and_hands_the_focus_back(visit):
    page, user = visit(many())
    user.use("#tabs button", "Functions")
    for name in "f50 [xfs]", "f3 [xfs]":
        user.use("#functions .link", name)
        assert page.find("aside h2").text == name and user.sees("aside h2")
        assert user.focus == "details" and user.sees("tr.selected .link")
    user.use("aside .link", "top")
    assert user.focus == "details" and user.sees("aside h2")
    user.use("aside button", "×")
    assert user.focus == "f3 [xfs]"
    assert user.run("const e = document.documentElement;"
                    "return e.scrollWidth <= e.clientWidth")


def test_boxes__give_their_figures_however_narrow(visit):
    page, user = visit(many())
    user.use(".box", "top")
    assert page.find("#box-figures").text.startswith("2.00 s, 100.0% of all")
    user.use("#below summary", "List what is below top (61)")
    consumers.eventually(lambda: page.each("#below .link"))
    user.use("#below .link", "f59 [xfs]")
    assert page.row(2) == {"f59 [xfs]": 100}
    assert page.find("#box-figures").text.startswith("941 ns, 0.0% of all")
    assert user.focus.startswith("f59 [xfs]; 941 ns")
    assert user.sees(".box.selected") and user.sees("#box-figures")


@pytest.mark.parametrize(
    "width", [pytest.param(600, marks=pytest.mark.full), 1280])
def test_boxes__by_tab_and_arrows_alone(show, width):
    page = show(many(), width=width)
    user = User(page, "keyboard")
    for _ in range(20):
        page.type(Keys.TAB)
        if user.focus.startswith("all;"):
            break
    page.type(Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.RIGHT)
    assert page.find("#tooltip").text.splitlines()[:2] == \
        ["f1 [xfs]", "999 ns, 0.0% of all"]
    page.type(Keys.ENTER)
    assert user.focus.startswith("f1 [xfs];")
    page.type(Keys.ENTER)
    assert user.focus == "details" and user.sees("aside h2")
    page.type(Keys.ESCAPE)
    assert user.focus.startswith("top;") and not page.each(".ancestor")


def test_sorting__stays_in_view_in_focus_and_in_the_address(visit):
    page, user = visit(many(), many(2))
    user.use("#tabs button", "Functions")
    assert page.each("th[aria-sort]") == ["Self change"]
    assert user.sees("th[aria-sort]")
    for _ in range(2):
        user.use("th button", "Total/call change")
        assert user.sees("th[aria-sort]") and user.sees("#functions .link")
        assert user.focus == "Total/call change"
    rows = page.table("#functions")
    page.browser.refresh()
    assert page.each("th[aria-sort=ascending]") == ["Total/call change"]
    assert page.table("#functions") == rows and user.sees("th[aria-sort]")


@pytest.mark.parametrize("query", [
    "^f14$", " f14 [xfs] ", "*f14", "[f]1[4]$"])
def test_search__finds_functions_in_modules(show, query):
    page = show(many())
    page.press("functions")
    page.type("/", query)
    assert [row[0] for row in page.table("#functions")] == ["f14 [xfs]"]


def test_escape__clears_the_search_first_and_adds_no_history(visit):
    page, user = visit(typical())
    page.type("/", "walk")
    user.use(".box", "vfs_write")
    user.run("""window.entries = 0; navigation.oncurrententrychange =
        event => { entries += event.navigationType == "push" }""")
    page.type(Keys.ESCAPE)
    assert page.find("#search").get_property("value") == ""
    assert page.each(".ancestor") and user.run("return entries") == 0
    page.type(*[Keys.ESCAPE] * 4)
    assert not page.each(".ancestor") and user.run("return entries") == 1


def test_a_slice__is_named_and_divided(show):
    page = show(typical(), options=["--under", "vfs_write", "-f", "copy",
                                    "--per", "copy"])
    assert "Slice: under vfs_write, only copy" in page.find("#caveats").text
    assert page.each(".box") == ["all: 318 ns", "vfs_write", "copy"]
    page.named(".box", "vfs_write").click()
    assert ["Calls", "0.5"] in page.table("aside")
    assert page.table("#callees-0") == [["copy", "1", "150 ns"]]
