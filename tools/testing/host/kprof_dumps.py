# SPDX-License-Identifier: GPL-2.0
"""Dumps written from Documentation/dump-format.rst, and a kprof to read them.

Dump.call() does the module's sums in the plainest way, so the tests know the
truth of each figure without asking kprof.
"""

import collections
import csv
import io
import json
import os
import subprocess
from pathlib import Path

SAMPLES = Path(__file__).parent / "samples"
U64_MAX = 2**64 - 1
# Each would be markup, a separator or a command somewhere.
NASTY = b'=a b\n;"\\<\x1b[2J,\xff\xc3\xa9\xe2\x80\xae 7'


def escape(value):
    if not isinstance(value, bytes):
        value = str(value).encode()
    return "".join(chr(byte) if 33 <= byte <= 126 and byte != 92
                   else f"\\x{byte:02x}" for byte in value)


def bucket_of(ns):
    width = 1 << max(ns.bit_length() - 3, 0)
    return ns // width * width, ns // width * width + width - 1


class Dump:
    def __init__(self, **system):
        self.system = {"release": "6.12.0", "machine": "x86_64", "cpus": 2,
                       "host": "box", "load": 77, "generation": 1,
                       "start_ns": 10**9, "time_ns": 3 * 10**9, **system}
        self.records = []
        self.functions = {}
        self.nodes = {}
        self.buckets = collections.defaultdict(collections.Counter)
        self.metrics = {}

    def add(self, record_type, /, **fields):
        self.records.append((record_type, fields))
        return fields

    def metric(self, name, value, kind="counter", group="profiler", **more):
        key = (name, more.get("slot"))
        number = self.metrics.get(key, {}).get("id", len(self.metrics) + 1)
        self.metrics[key] = dict(id=number, name=name, value=value, kind=kind,
                                 group=group, **more)
        return number

    def function(self, key):
        """A key is a name, or a tuple of name, module and instance."""
        if key not in self.functions:
            name, module, instance = key if isinstance(key, tuple) \
                else (key, "", 0)
            self.functions[key] = collections.defaultdict(
                int, id=len(self.functions) + 1, name=name, module=module,
                instance=instance, hooked=1, exit="call")
        return self.functions[key]

    def node(self, *path):
        if path not in self.nodes:
            parent = self.node(*path[:-1])["id"] if path[1:] else 0
            own = {"name": path[0]} if path in [("[hardirq]",), ("[nmi]",)] \
                else {"function": self.function(path[-1])["id"]}
            self.nodes[path] = collections.defaultdict(
                int, id=len(self.nodes) + 1, parent=parent, **own)
        return self.nodes[path]

    def call(self, key, self_ns, *children, above=(), times=1, **away):
        """Make calls. A child is a tuple of key, self time and children."""
        path = (*above, key)
        node, function = self.node(*path), self.function(key)
        sums = collections.Counter(total_ns=self_ns, **away)
        for child in children:
            sums.update(self.call(*child, above=path, times=times))
        for target in (node, function):
            target["calls"] += times
            target["self_ns"] += self_ns * times
            if target is node or key not in above:
                for name, value in sums.items():
                    target[name] += value * times
        wall = sum(sums.values())
        function["calls_made"] += len(children) * times
        function["max_ns"] = max(function["max_ns"], wall)
        function["min_ns"] = min(function.get("min_ns", wall), wall)
        function["min_self_ns"] = min(function.get("min_self_ns", self_ns),
                                      self_ns)
        self.buckets[function["id"]][bucket_of(wall)] += times
        return sums

    def text(self):
        records = [("system", self.system)]
        records += [("metric", fields) for fields in self.metrics.values()]
        for function in self.functions.values():
            records.append(("function", function))
            records += [("bucket", dict(function=function["id"], lo=lo, hi=hi,
                                        count=count)) for (lo, hi), count
                        in sorted(self.buckets[function["id"]].items())]
        records += [("node", node) for node in self.nodes.values()]
        return wrap(" ".join([kind, *(f"{key}={escape(value)}"
                                      for key, value in fields.items())])
                    for kind, fields in records + self.records)

    def save(self, path):
        path.write_text(self.text())
        return path


def wrap(records):
    """Return a dump of these lines, with its first and last."""
    records = list(records)
    return "\n".join(["prof_dump 1", *records,
                      f"end records={len(records)}", ""])


def rich_dump(**system):
    """Return a dump with every type of record."""
    dump = Dump(**system)
    dump.add("setting", name="slow_ns", value=50_000)
    dump.add("rule", list="filter", text="*")
    dump.metric("overhead_ns", 1_500_000, unit="ns", help="The cost")
    dump.metric("noise_floor_ns", 10, "gauge", unit="ns")
    dump.metric("lost_calls", 0, help="Calls missing")
    packets = dump.metric("rx", 500, group="net", help="Packets")
    dump.add("cpu", metric=packets, cpu=1, value=300)
    dump.add("cpu", metric=packets, cpu=0, value=200)
    dump.metric("busy_ns", 500_000_000, group="net", unit="ns")
    dump.metric("drops", 4, group="net", label="reason", slot="no_socket")
    dump.metric("balance", -5, "gauge", group="net")
    dump.metric("deepest", 9, "max", group="net")
    sizes = dump.metric("sizes", 3, "histogram", "net", unit="bytes", sum=9100)
    dump.add("bucket", metric=sizes, lo=0, hi=63, count=2)
    dump.add("bucket", metric=sizes, lo=64, hi=U64_MAX, count=1, sum=9000)

    sync = ("sync", "ext4", 0)
    dump.call("write", 4000, ("copy", 2000, ("tiny", 3)), ("copy", 2000),
              times=100)
    dump.call("read", 1000, ("copy", 500), times=10, wait_ns=70, nmi_ns=5)
    dump.call(sync, 300, times=99)
    dump.call(sync, 300, sleep_ns=2_000_000)
    dump.call("walk", 10_000, ("walk", 10_000, ("walk", 10_000)))
    dump.call("tick", 900, above=("[hardirq]",), times=2)
    for twin, ns in ((("twin", "", 0), 100), (("twin", "", 1), 200),
                     (("twin", "usb", 0), 400)):
        dump.call(twin, ns)
    dump.function("idle")
    dump.add("skipped", name="unsafe", reason="it switches stacks")

    dump.add("counter", id=1, name="slab", kind="resource", unit="bytes")
    dump.add("counter", id=2, name="pages", kind="resource", unit="bytes")
    dump.add("counter", id=3, name="waits", kind="sum", unit="ns")
    dump.add("counter", id=4, name="longest", kind="max", unit="ns")
    copy = dump.node("write", "copy")["id"]
    for _ in range(2):
        dump.add("site", counter=1, node=copy, at="grab+0x10", module="ext4",
                 events=500, total=256_000, live=500, value=256_000,
                 peak=256_000, largest=512, oldest_ns=10**9)
    dump.add("site", counter=1, node=dump.node("read")["id"], at="tidy+0x4",
             events=9, total=900, peak=100, largest=100)
    dump.add("site", counter=2, at="page+0x8", events=1, total=4096, live=1,
             value=4096, peak=4096, largest=4096, oldest_ns=5)
    dump.add("site", counter=3, node=copy, events=2, value=40)
    dump.add("site", counter=4, node=copy, events=2, value=30)

    dump.add("task", pid=41, name="dd", calls=400, cpu_ns=800_300, max_depth=3)
    dump.add("task", name=NASTY, exited=3, calls=128, cpu_ns=77_500)
    for pid, name, elapsed in ((41, "dd", 900), (42, NASTY, 5 * 10**9)):
        for depth, path in enumerate((("write",), ("write", "copy")), 1):
            dump.add("inflight", pid=pid, name=name, depth=depth,
                     function=dump.function(path[-1])["id"], state="sleeping",
                     node=dump.node(*path)["id"], elapsed_ns=elapsed // depth)
    dump.add("slow", pid=42, name=NASTY, cpu=1, time_ns=2 * 10**9,
             function=dump.function(sync)["id"], node=dump.node(sync)["id"],
             wall_ns=2_000_300, total_ns=300, self_ns=300, sleep_ns=2_000_000)
    return dump


def rotated_dump():
    """Return a dump of timing=rotate, with one function estimated."""
    dump = Dump(ranges=1, estimated=1)
    dump.add("setting", name="timing", value="rotate")
    dump.call("rare", 500_000, *[("hot", 100)] * 1000, times=10)
    dump.function("hot").update(
        untimed=9900, total_below_ns=100_000, total_above_ns=200_000,
        self_below_ns=300_000, self_above_ns=400_000)
    dump.node("rare", "hot").update(total_below_ns=150_000,
                                    total_above_ns=250_000)
    dump.add("task", pid=41, name="dd", calls=10_010, cpu_ns=6_000_000)
    return dump


def counted_dump():
    """Return a dump of timing=off."""
    dump = Dump(ranges=1, estimated=1)
    dump.add("setting", name="timing", value="off")
    dump.metric("noise_floor_ns", 10, "gauge", unit="ns")
    for name, calls in (("at_times", 5), ("often", 900)):
        dump.function(name).update(calls=calls, untimed=calls)
    return dump


def status_dump():
    """Return a copy of /proc/net/prof_status, with two recordings."""
    dump = Dump()
    dump.add("recording", running=1, functions=2, rules=2, calls=900, lost=3,
             overhead_ns=25_000_000, elapsed_ns=2 * 10**9)
    dump.add("setting", name="track", value="net")
    dump.add("rule", list="filter", text="vfs_read")
    dump.add("rule", list="under", text="ksys_read")
    dump.add("recording", id=3, pid=41, name=NASTY, rules=25, later="field")
    dump.add("setting", name="cgroup", value=NASTY)
    dump.add("setting", name="slow_ns", value=5_000_000)
    dump.add("setting", name="timing", value="rotate")
    for number in range(20):
        dump.add("rule", list="filter", text=f"f{number}")
    return dump


class Kprof:
    def __init__(self, path, directory):
        self.path = path
        self.directory = directory

    def run(self, *arguments, status=0, stdin=b"", locale="C.UTF-8"):
        result = subprocess.run(
            [self.path, *map(str, arguments)], input=stdin, timeout=60,
            capture_output=True, cwd=self.directory,
            env={**os.environ, "LC_ALL": locale})
        result.stdout = result.stdout.decode()
        result.stderr = result.stderr.decode()
        assert result.returncode == status, result.stderr
        return result

    def text(self, *arguments, **options):
        return self.run(*arguments, **options).stdout

    def json(self, command, *arguments, **options):
        return json.loads(self.text(command, "--json", *arguments, **options))

    def csv(self, command, *arguments):
        text = self.text(command, "--csv", *arguments)
        return list(csv.DictReader(io.StringIO(text, newline="")))

    def error(self, *arguments, status=1, **options):
        """Run what must fail without a result, and return its message."""
        result = self.run(*arguments, status=status, **options)
        assert not result.stdout
        assert result.stderr.startswith("kprof: ")
        return result.stderr

    def functions(self, *arguments, **options):
        report = self.json("report", *arguments, **options)
        return {row["label"]: row for row in report["functions"]}
