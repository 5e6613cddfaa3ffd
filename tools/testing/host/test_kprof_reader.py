# SPDX-License-Identifier: GPL-2.0
"""What the dump reader accepts, and how it refuses the rest."""

import gzip
import random

import pytest

from kprof_dumps import U64_MAX, Dump, rich_dump, wrap

BOM = b"\xef\xbb\xbf"


def shuffle_fields(text):
    lines = [line.split() for line in text.splitlines()]
    rng = random.Random(1)
    return b"\n".join(b" ".join([kind, *rng.sample(fields, len(fields))])
                      for kind, *fields in lines)


def add_unknowns(text):
    records = [f"{line} novel=\\q id2=-" for line in
               text.decode().splitlines()[1:-1]]
    return wrap([*records, "novel id=0 no fields"]).encode()


HARMLESS = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "crcrlf": lambda text: text.replace(b"\n", b"\r\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "bom": lambda text: BOM + text,
    "bom and blank": lambda text: BOM + b"\r\n" + text,
    "blank lines": lambda text: b"\n" + text.replace(b"\n", b"\n \t\n\n"),
    "spaces": lambda text: text.replace(b" ", b" \t ").replace(b"\n", b" \n "),
    "no last newline": lambda text: text.rstrip(),
    "gzip": gzip.compress,
    "two gzip members":
        lambda text: gzip.compress(text[:999]) + gzip.compress(text[999:]),
    "field order": shuffle_fields,
    "unknown records and fields": add_unknowns,
}


@pytest.mark.parametrize("name", HARMLESS)
def test_reads_like_a_clean_file(kprof, rich, name):
    changed = HARMLESS[name](rich.read_bytes())
    (kprof.directory / "changed").write_bytes(changed)
    clean = kprof.text("merge", rich)
    assert "name=sync module=ext4" in clean
    assert kprof.text("merge", "changed") == clean
    assert kprof.text("merge", "-", stdin=changed) == clean


def test_line_numbers_hold_across_buffers(kprof):
    # The padding moves each CR and LF over the edge of the reader's buffer.
    for padding in range(8):
        text = wrap(["system" + " " * padding, *["other"] * 50_000, "task x"])
        message = kprof.error("report", "-",
                              stdin=text.replace("\n", "\r\n").encode())
        assert "stdin: line 50003: " in message


FUNCTION = "function id=1 name=f"
NODE = "node id=1 function=1"
CORRUPT = [
    (["task calls=12x"], "calls=12x is not a decimal number"),
    (["task calls="], "not a decimal number"),
    (["task calls=-1"], "not a decimal number"),
    (["task calls=1e3"], "not a decimal number"),
    ([f"task calls={2**64}"], "not a decimal number"),
    (["task calls"], "not of the form key=value"),
    (["task calls=1 calls=2"], "given twice"),
    (["task name=a\\x00"], "escape"),
    (["task name=a\\x4"], "escape"),
    (["task name=a\\n"], "escape"),
    (["task name=a\0"], "NUL byte"),
    (["task name=" + "a" * 70_000], "longer than the limit of 64.0 KiB"),
    (["system"], "once, first"),
    (["prof_dump 1"], "kprof merge"),
    (["function name=f"], "needs an id"),
    ([f"function name=f id={2**32}"], "needs an id"),
    (["function id=1"], "no name"),
    ([FUNCTION, "function id=1 name=g"], "a second function has id=1"),
    ([FUNCTION, "function id=2 name=f"], "listed twice"),
    ([NODE], "no earlier function"),
    ([FUNCTION, "node id=1 function=1 parent=1"], "no earlier node"),
    (["node id=1"], "needs a function"),
    ([FUNCTION, NODE, "node id=2 function=1"], "same parent and function"),
    (["node id=1 name=[nmi]", "node id=2 name=[nmi]"], "same parent"),
    (["metric id=1 name=m kind=counter value=-1"], "only a gauge"),
    (["metric id=1 name=m", "metric id=2 name=m"], "listed twice"),
    (["cpu cpu=1 value=1"], "names no metric"),
    (["site events=1"], "names no counter"),
    (["bucket lo=1 hi=2"], "either a function or a metric"),
    ([FUNCTION, "bucket function=1 lo=3 hi=2"], "must rise"),
    ([FUNCTION, "bucket function=1 lo=1 hi=2", "bucket function=1 lo=2 hi=3"],
     "must rise"),
]


@pytest.mark.parametrize("records, cause", CORRUPT,
                         ids=[f"{i}-{c[1]}" for i, c in enumerate(CORRUPT)])
def test_a_corrupt_record_is_refused_with_its_line(kprof, records, cause):
    text = wrap(["system", *records, "task"])
    message = kprof.error("report", "-", stdin=text.encode())
    assert f"stdin: line {2 + len(records)}: " in message
    assert cause in message


SMALL = wrap(["system", "task"]).encode()


@pytest.mark.parametrize("text, cause", [
    (b"", "line 1: the file is empty"),
    (b"\n\nhello\n", "line 3: not a dump"),
    (b"# prof_metrics 1\n", "save /proc/net/prof_dump instead"),
    (b"prof_dump 2\nwho knows\n", "line 1: the dump has format version 2"),
    (b"prof_dump\n", "line 1: prof_dump must be followed by a version"),
    (SMALL.decode().encode("utf-16"), "iconv"),
    (wrap(["task"]).encode(), "line 2: the system record"),
    (SMALL.replace(b"task\n", b""), "line 3: the end counts 2 records, but 1"),
    (SMALL + b"task pid=1\n", "line 5: there is a record after the end"),
    (wrap([]).encode(), "no system record"),
    (SMALL + SMALL, "line 5: a second dump"),
    (gzip.compress(SMALL)[:-6], "gzip data is cut short"),
    (gzip.compress(SMALL)[:-8] + bytes(8), "gzip data is corrupt"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_wrong_file_is_refused(kprof, text, cause):
    assert cause in kprof.error("report", "-", stdin=text)


def test_no_cut_goes_unnoticed(kprof):
    text = rich_dump().text().encode()
    cuts = [*random.Random(2).sample(range(12, len(text) - 20), 60),
            *range(len(text) - 20, len(text) - 1)]
    for cut in cuts:
        message = kprof.error("report", "-", stdin=text[:cut])
        assert "cut short" in message
        assert f"line {len(text[:cut].splitlines())}: " in message


def test_files_that_cannot_be_read(kprof):
    assert "cannot open gone: No such file" in kprof.error("report", "gone")
    assert "Is a directory" in kprof.error("report", ".")
    assert "NUL byte" in kprof.error("report", "/dev/zero")


def test_a_huge_file_is_refused_unread(kprof):
    with open(kprof.directory / "huge", "wb") as file:
        file.truncate(2**30 + 1)
    assert "larger than the limit of 1.00 GiB" in kprof.error("report", "huge")


def test_the_limit_on_records(kprof):
    text = b"prof_dump 1\nsystem\n" + b"x\n" * 10_000_001
    assert "more records than the limit of 10000000" in \
        kprof.error("report", "-", stdin=text)


def chain(depth):
    return wrap(["system", FUNCTION, *(
        f"node id={i + 1} parent={i} function=1 calls=1"
        for i in range(depth))]).encode()


def test_the_limit_on_depth(kprof):
    nodes = kprof.json("report", "--tree", "-", stdin=chain(4096))["nodes"]
    assert nodes[-1]["depth"] == 4096
    assert "line 4100: the call path is deeper than the limit of 4096" in \
        kprof.error("report", "-", stdin=chain(4097))


def test_the_largest_numbers_are_exact_and_never_wrap(kprof):
    dump = Dump()
    dump.metric("low", -2**63, "gauge", "x")
    dump.metric("high", U64_MAX, group="x")
    dump.function("f").update(id=2**32 - 1, calls=U64_MAX, self_ns=U64_MAX - 1,
                              hardirq_ns=U64_MAX, nmi_ns=2)
    path = dump.save(kprof.directory / "big")
    report = kprof.json("report", path)
    assert report["metrics"] == {"low": -2**63, "high": U64_MAX}
    (row,) = report["functions"]
    assert (row["calls"], row["self_ns"], row["irq_ns"]) == \
        (U64_MAX, U64_MAX - 1, U64_MAX)
    twice = kprof.text("merge", path, path).encode()
    assert kprof.functions("-", stdin=twice)["f"]["self_ns"] == U64_MAX
