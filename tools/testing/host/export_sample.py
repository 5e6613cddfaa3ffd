# SPDX-License-Identifier: GPL-2.0
"""Dumps with known figures, for the tests of export, serve and html."""

import collections
import json
import subprocess

LARGEST = 2**64 - 1

HOSTILE = [
    b"two words", b"new\nline", b"semi;colon", b'qu"ote', b"back\\slash",
    b"</script><img src=x onerror=alert(1)>", b"<!--<script>", b"\xff",
    b"\\xff", b"worker 12", b"(1)", b"\x1b[2J", "café".encode(), b"@SCRIPT@",
    b"__proto__"]


def as_text(name):
    """Return a name as the exports promise to show it."""
    text = name.replace(b"\\", b"\\x5c").decode(errors="backslashreplace")
    return "".join(f"\\x{ord(c):02x}" if c < " " else c for c in text)


def record(record_type, **fields):
    def encode(value):
        raw = value if isinstance(value, bytes) else str(value).encode()
        return "".join(chr(byte) if 32 < byte < 127 and byte != 92
                       else f"\\x{byte:02x}" for byte in raw)
    return " ".join([record_type, *(f"{key}={encode(value)}"
                                    for key, value in fields.items())])


def bucket_of(ns):
    """Return the limits of the function's bucket that holds ns."""
    if ns >= 2**41:
        return 2**41, LARGEST
    width = 1 << max(ns.bit_length() - 3, 0)
    return ns - ns % width, ns - ns % width + width - 1


class Sample:
    """A dump under construction. Functions' sums follow from the calls."""

    def __init__(self):
        self.functions = {}
        self.sums = collections.defaultdict(collections.Counter)
        self.nodes = []
        self.metrics = []
        self.rest = []

    def function(self, name, module="", instance=0):
        return self.functions.setdefault((name, module, instance),
                                         len(self.functions) + 1)

    def call(self, parent, name, module="", instance=0, **own):
        """Add a node with its own figures, and return its id."""
        function = self.function(name, module, instance)
        node = {"id": len(self.nodes) + 1, "parent": parent,
                "function": function, "calls": own.get("calls", 0),
                "self_ns": own.get("self_ns", 0)}
        self.nodes.append(node)
        self.sums[function].update(calls=node["calls"],
                                   self_ns=node["self_ns"])
        inclusive = {"total_ns": node["self_ns"], **{
            key: own[key] for key in own if key not in ("calls", "self_ns")}}
        callers, above = set(), node
        while above:
            for key, value in inclusive.items():
                above[key] = above.get(key, 0) + value
            callers.add(above.get("function"))
            above = above["parent"] and self.nodes[above["parent"] - 1]
        for caller in callers:
            self.sums[caller].update(inclusive)
        return node["id"]

    def root(self, name):
        self.nodes.append({"id": len(self.nodes) + 1, "parent": 0,
                           "name": name})
        return len(self.nodes)

    def wall_times(self, name, times):
        function = self.function(name)
        self.sums[function]["max_ns"] = max(times)
        counts = collections.Counter(map(bucket_of, times))
        for (lo, hi), count in sorted(counts.items()):
            self.add("bucket", function=function, lo=lo, hi=hi, count=count)

    def metric(self, name, value, kind="counter", group="client", **fields):
        self.metrics.append(record(
            "metric", id=len(self.metrics) + 1, name=name, value=value,
            kind=kind, group=group, **{"help": "Some words", **fields}))
        return len(self.metrics)

    def add(self, record_type, **fields):
        self.rest.append(record(record_type, **fields))

    def save(self, path):
        lines = [
            record("system", release="6.12.0", machine="x86_64", host="box",
                   cpus=2, generation=1, time_ns=3 * 10**9, start_ns=10**9),
            *self.metrics,
            *(record("function", id=id, name=name, module=module, hooked=1,
                     instance=instance, **self.sums[id])
              for (name, module, instance), id in self.functions.items()),
            *(record("node", **node) for node in self.nodes), *self.rest]
        path.write_text("\n".join(
            ["prof_dump 1", *lines, f"end records={len(lines)}", ""]))
        return path


def typical(copy_ns=30000):
    """Recursion, twins, an interrupt, an open call, sleep and memory."""
    s = Sample()
    s.metric("overhead_ns", 4200, group="profiler", unit="ns")
    s.metric("lost_calls", 0, group="profiler")
    s.metric("lost_histogram", 0, group="profiler")
    s.metric("cost_call_inner_ps", 1500, "gauge", "profiler", unit="ps")
    s.metric("slab_live_count", 1001, "gauge", "tree")
    s.metric("packets", 7, label="type", slot="data")
    s.metric("packets", 9, label="type", slot="ack")
    s.metric("balance", -5, "gauge")

    write = s.call(0, "vfs_write", calls=100, self_ns=10000)
    ext4 = s.call(write, "ext4_write", "ext4", calls=100, self_ns=20000,
                  sleep_ns=500000, wait_ns=7000)
    s.call(ext4, "copy", calls=200, self_ns=copy_ns, softirq_ns=900)
    s.call(write, "show", calls=1, self_ns=1100)
    s.call(write, "show", instance=1, calls=2, self_ns=1200)
    s.call(write, "show", "ext4", calls=3, self_ns=1300)
    outer = s.call(0, "walk", calls=4, self_ns=4000)
    inner = s.call(outer, "walk", calls=8, self_ns=8000)
    s.call(inner, "copy", calls=16, self_ns=16000)
    s.call(0, "copy", calls=1, self_ns=500)
    s.call(s.root("[softirq]"), "net_rx", calls=5, self_ns=900)
    s.call(s.call(0, "still_open"), "poll", calls=6, self_ns=7000)
    s.wall_times("vfs_write", [300] * 90 + [6000] * 10)

    s.add("counter", id=1, name="slab", unit="bytes", kind="resource")
    s.add("site", counter=1, node=ext4, at="leak+0x10", module="ext4",
          events=2000, total=1024000, live=1000, value=512000, peak=600000)
    s.add("site", counter=1, node=0, at="early+0x4", events=1, total=64,
          live=1, value=64, peak=64)
    s.add("counter", id=2, name="retries", unit="count", kind="sum")
    s.add("site", counter=2, node=write, events=3, value=33)
    s.add("task", pid=42, name="writer", calls=100, cpu_ns=60000)
    s.add("task", name="sh", exited=3, calls=9, cpu_ns=900)
    s.add("slow", pid=42, name="writer", node=ext4, wall_ns=250000,
          function=s.function("ext4_write", "ext4"), sleep_ns=249000)
    s.add("inflight", pid=43, name="poller", depth=1, state="sleeping",
          function=s.function("still_open"), elapsed_ns=1500000000)
    s.add("rule", list="filter", text="vfs_*")
    return s


def hostile():
    """Each of HOSTILE wherever text can stand; the Nth takes N ms."""
    s = Sample()
    s.add("counter", id=1, name=b'a "b"\n', unit="<b>", kind="sum")
    for number, name in enumerate(HOSTILE, 1):
        node = s.call(0, name, calls=number, self_ns=number * 10**6)
        s.metric("slots", number, label="le", slot=name, help=name)
        s.metric(b"m" + name, number, group=name)
        s.add("site", counter=1, node=node, events=1, value=number)
        s.add("task", pid=number, name=name)
        s.add("rule", list="filter", text=name)
        s.add("skipped", name=name, module=name, reason=name)
        s.add("slow", name=name, node=node, function=s.function(name))
    return s


def run(*command, **options):
    """Return what a command that must succeed prints."""
    done = subprocess.run(command, capture_output=True, timeout=120,
                          **options)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout.decode()


def reported(kprof, dump, field):
    """Return the report's figure for each function that has some of it."""
    rows = json.loads(run(kprof, "report", "--json", dump))["functions"]
    return sorted(row[field] for row in rows if row[field])
