# SPDX-License-Identifier: GPL-2.0
"""The profiler in a guest, driven and read as a user would.

    profiler = load(guest, filter="pmf_*")
    profiler.fixture("tree 100")
    assert profiler.dump().function("pmf_leaf").calls == 600

The readers check all that the formats promise, so each test that takes a
snapshot also tests the format.
"""

import collections
import dataclasses
import re
import zlib
import shlex
from typing import Any

import pytest

from harness.guest import Guest, Job

SYSFS = "/sys/kernel/prof_metrics"
METRICS = "/proc/net/prof_metrics"
DUMP = "/proc/net/prof_dump"
PREVIEW = "/proc/net/prof_preview"
FIXTURE = "/dev/kp_fixture"

# Hook little else where callers' times are checked to the instruction: kprobes
# that share a hash chain cost more than was calibrated.
TREE_FILTER = "pmf_top,pmf_middle,pmf_leaf"

LOST_CALLS = ("lost_depth", "lost_no_stack", "lost_no_exit", "lost_task_exit",
              "lost_stopped", "lost_unseen")

_TEXT_FIELDS = frozenset(
    "at backend callback clock context exit group help host key kind label "
    "list machine module name reason release result slot state text unit "
    "version weight handler handler_module holder lock lock_module "
    "waker via kept_by".split())
_REFERENCES = {"parent": "node", "node": "node", "function": "function",
               "metric": "metric", "counter": "counter", "from": "error",
               "split": "split", "origin": "node", "waker_node": "node",
               "holder_node": "node", "wait": "wait", "cause": "wait",
               "woken": "wait"}


def unescape(text: str) -> str:
    """Decode \\xHH. Bytes that are not UTF-8 become surrogates."""
    raw = re.sub(rb"\\x([0-9a-fA-F]{2})",
                 lambda match: bytes([int(match[1], 16)]),
                 text.encode(errors="surrogateescape"))
    return raw.decode(errors="surrogateescape")


def numbers(text: str) -> dict[str, int]:
    """Read the "name value" lines that workloads and the fixture print."""
    return {name: int(value) for name, value in
            re.findall(r"^(\w+) +(-?\d+)(?: .*)?$", text, re.M)}


def within(value: float, truth: float, percent: float) -> bool:
    return abs(value - truth) <= truth * percent / 100


class Record(dict[str, Any]):
    """Fields, also as attributes. A missing one is 0, or empty text."""

    def __missing__(self, key: str) -> Any:
        return "" if key in _TEXT_FIELDS else 0

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_"):
            raise AttributeError(key)
        return self[key]

    def interrupts(self) -> int:
        return int(self.hardirq_ns + self.softirq_ns + self.nmi_ns)

    def wall(self) -> int:
        """Return the wall time, without the profiler's cost."""
        return int(self.total_ns + self.sleep_ns + self.wait_ns +
                   self.interrupts())


def _parse_record(line: str) -> tuple[str, Record]:
    kind, *fields = line.split()
    record = Record()
    for field in fields:
        key, value = field.split("=", 1)
        assert key not in record, line
        if key in _TEXT_FIELDS or (kind, key) == ("setting", "value") or \
                not re.fullmatch(r"-?\d+", value):
            record[key] = unescape(value)
        else:
            record[key] = int(value)
            assert -2**63 <= record[key] < 2**64, line
    return kind, record


class Dump:
    """A parsed dump or preview. dump["node"] lists the records of a type."""

    def __init__(self, text: str, checksum: bool = True) -> None:
        """Only the released kprof writes a dump with no checksum."""
        self.text = text
        self._records: dict[str, list[Record]] = collections.defaultdict(list)
        self.by_id: dict[str, dict[int, Record]] = \
            collections.defaultdict(dict)

        assert re.fullmatch(r"[ -~\n]*\n", text), "not lines of plain ASCII"
        first, *lines, last = filter(None, text.split("\n"))
        assert first == "prof_dump 1"
        end = f"end records={len(lines)}"
        if checksum:
            summed = text[:text.index("\ncheck ") + 1].encode()
            end += f" adler32={zlib.adler32(summed)}"
        assert last == end
        assert lines[0].startswith("system ")
        for line in lines:
            assert len(line) <= 16384
            self._add(*_parse_record(line))

        (self.system,) = self["system"]
        self.settings = {r.name: r.get("value", "") for r in self["setting"]}
        self.metrics: dict[str, int] = {
            f"{r.name}.{r.slot}" if "slot" in r else r.name: r.value
            for r in self["metric"]}

    def _add(self, kind: str, record: Record) -> None:
        for field, target in _REFERENCES.items():
            assert not record[field] or record[field] in self.by_id[target], \
                f"{kind} {record} comes before its {field}"
        if "id" in record and kind != "recording":
            assert 0 < record.id < 2**32 and record.id not in self.by_id[kind]
            self.by_id[kind][record.id] = record
        self._records[kind].append(record)

    def __getitem__(self, kind: str) -> list[Record]:
        return self._records[kind]

    def __repr__(self) -> str:
        return f"<dump of {len(self.text)} bytes>"

    def find(self, record_type: str, /, **fields: object) -> list[Record]:
        return [record for record in self[record_type]
                if all(record[key] == fields[key] for key in fields)]

    def one(self, record_type: str, /, **fields: object) -> Record:
        found = self.find(record_type, **fields)
        assert len(found) == 1, f"{record_type} {fields}: {found}"
        return found[0]

    def function(self, name: str, **fields: object) -> Record:
        return self.one("function", name=name, **fields)

    def calls(self) -> dict[str, int]:
        """Return the calls of each name that has some."""
        sums: collections.Counter[str] = collections.Counter()
        for function in self["function"]:
            sums[function.name] += function.calls
        return dict(+sums)

    def hooked(self) -> set[str]:
        return {r.name for r in self.find("function", hooked=1)}

    def name_of(self, record: Record) -> str:
        """Return the name of a node, or of a record's function."""
        if record["function"]:
            return str(self.by_id["function"][record["function"]].name)
        return str(record.name)

    def path(self, node: int) -> str:
        """Return the path of the node with this id, as "a;b;c"."""
        names = []
        while node:
            record = self.by_id["node"][node]
            names.append(self.name_of(record))
            node = record.parent
        return ";".join(reversed(names))

    def tree(self) -> dict[str, Record]:
        """Return the nodes by path."""
        return {self.path(node.id): node for node in self["node"]}

    def path_calls(self) -> dict[str, int]:
        """Return the calls of each path that has some."""
        sums: collections.Counter[str] = collections.Counter()
        for node in self["node"]:
            sums[self.path(node.id)] += node.calls
        return dict(+sums)

    def percentile(self, function: Record, percent: float) -> float:
        rank = function.calls * percent / 100
        for bucket in self.find("bucket", function=function.id):
            rank -= bucket.count
            if rank <= 1e-6:
                middle = 2 * bucket.lo * bucket.hi / (bucket.lo + bucket.hi
                                                      or 1)
                return float(min(middle, function.max_ns))
        raise AssertionError(f"the buckets of {function} lack samples")

    def losses(self) -> dict[str, int]:
        """Return the lost_* counters that are not 0."""
        return {r.name: r.value for r in self.find("metric", group="profiler")
                if r.name.startswith("lost_") and r.value}

    def check_ledger(self) -> None:
        """Every call is accounted for. True only when quiet or stopped."""
        metrics = self.metrics
        ledger = {name: metrics[name] for name in metrics
                  if name.startswith(("calls_", "lost_"))}
        assert metrics["lost_calls"] == \
            sum(metrics[name] for name in LOST_CALLS), ledger
        assert metrics["calls_entered"] == metrics["calls_returned"] + \
            metrics["calls_in_flight"] + metrics["lost_calls"], ledger
        assert metrics["calls_returned"] == \
            sum(function.calls for function in self["function"]), ledger


@dataclasses.dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]]   # the last cell is the rest of the line


class Report:
    """A parsed /proc/net/prof_metrics."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.metrics: dict[str, int] = {}
        self.tables: list[Table] = []

        assert re.fullmatch(r"[ -~\n]*\n", text), "not lines of plain ASCII"
        lines = text.split("\n")
        assert lines[0] == "# prof_metrics 1"
        title, table = "", None
        for line in lines[1:]:
            if re.fullmatch(r"# *[a-z0-9_]+( +[a-z0-9_]+){2,}", line):
                table = Table(title, line[1:].split(), [])
                self.tables.append(table)
            elif line.startswith("#") or not line:
                title, table = line[1:].strip(), None
            elif table:
                table.rows.append(line.split(None, len(table.columns) - 1))
            else:
                name, value, _ = line.split(None, 2)
                assert name not in self.metrics, line
                self.metrics[name] = int(value)

    def table(self, *columns: str) -> list[Record]:
        """Return the rows of the first table that has these columns."""
        for table in self.tables:
            if set(columns) <= set(table.columns):
                return [Record(zip(table.columns,
                                   [int(cell) if cell.isdigit() else cell
                                    for cell in row[:-1]] + row[-1:],
                                   strict=True))
                        for row in table.rows]
        return []

    @property
    def functions(self) -> list[Record]:
        return self.table("calls", "self_ns", "p99_ns", "function")


class Profiler:
    def __init__(self, guest: Guest) -> None:
        self.guest = guest

    def set(self, **settings: object) -> None:
        """Write settings in order, as echo would. A refusal is an OSError."""
        for name, value in settings.items():
            try:
                self.guest.write(f"{SYSFS}/{name}", f"{value}\n")
            except OSError as error:
                error.add_note(self.get("error"))
                raise

    def append(self, name: str, rules: str) -> None:
        self.guest.write(f"{SYSFS}/{name}", f"{rules}\n", append=True)

    def get(self, name: str) -> str:
        return self.guest.read(f"{SYSFS}/{name}").strip()

    def refusal(self, name: str, value: object) -> str:
        """Write what must be refused, and return the cause."""
        try:
            self.guest.write(f"{SYSFS}/{name}", f"{value}\n")
        except OSError:
            return self.get("error")
        raise AssertionError(f"{name} accepted {value!r}")

    @property
    def backend(self) -> str:
        """The back end in use."""
        (name,) = re.findall(r"\[(\w+)\]", self.get("backend"))
        return str(name)

    def dump(self) -> Dump:
        return Dump(self.guest.read(DUMP))

    def quiet_dump(self) -> Dump:
        """Return a dump, taken while nothing hooked runs, that adds up."""
        dump = self.dump()
        dump.check_ledger()
        return dump

    def record(self, script: str) -> Dump:
        """Reset, run a script and take a dump, with no pause in between."""
        self.guest.run(f"echo 1 >{SYSFS}/reset\n{script}\ncat {DUMP} >record")
        return Dump(self.guest.read("/tmp/record"))

    def hold(self, busy: bool = False, name: str = "holder") -> Job:
        """Start the one task that stays in pmf_held until "wake"."""
        job = self.guest.start(
            f"exec named_task {shlex.quote(name)} 'hold {busy:d}'")
        self.fixture("await 1")
        return job

    def need_wide_filters(self) -> None:
        if self.backend == "kretprobe":
            pytest.skip("kretprobes cannot hook so many functions")

    @property
    def on_graph_stacks(self) -> bool:
        """Whether the kernel has room for only some 60 open calls a task."""
        return self.guest.kernel.version >= (6, 14) and \
            self.backend == "fprobe"

    def report(self) -> Report:
        return Report(self.guest.read(METRICS))

    def preview(self, rules: str) -> Dump:
        self.set(preview=rules)
        return Dump(self.guest.read(PREVIEW))

    def fixture(self, *commands: str) -> dict[str, int]:
        """Run commands of kp_fixture; return what the last one says."""
        return numbers(self.guest.run(
            "\n".join([*map(fixture_command, commands),
                       f"cat {FIXTURE}"])).stdout)


def fixture_command(command: str) -> str:
    """Return the shell's words for a command of kp_fixture."""
    return f"echo {shlex.quote(command)} >{FIXTURE}"


def load(guest: Guest, fixture: bool = True, **parameters: Any) -> Profiler:
    """Load kp_fixture, and then the profiler with these parameters."""
    if fixture:
        guest.insmod("kp_fixture")
    guest.insmod(**parameters)
    return Profiler(guest)


def has_known_lengths(guest: Guest) -> bool:
    """Say whether the kernel's part of an interrupt is small."""
    return "PROVE_LOCKING" not in guest.kernel.config


def need_known_lengths(guest: Guest) -> None:
    if not has_known_lengths(guest):
        pytest.skip("lockdep adds some 60 us to each interrupt and sleep")


def need_ftrace_switch(guest: Guest) -> None:
    if guest.kernel.version >= (7, 3):
        pytest.skip("kernel.ftrace_enabled no longer turns ftrace off")


def syscall(guest: Guest, name: str) -> str:
    """Return the function at which a system call enters the kernel."""
    if guest.kernel.arch == "arm64":
        return "__arm64_sys_" + {"unlink": "unlinkat"}.get(name, name)
    return f"__x64_sys_{name}"
