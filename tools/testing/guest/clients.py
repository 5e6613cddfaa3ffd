# SPDX-License-Identifier: GPL-2.0
"""Drive the fixtures kp_client and kp_memory, and read sites from a dump."""

import collections

from harness.guest import Guest
from profiler import Dump, Profiler, Record, load


class Driver:
    """A fixture that takes commands through its parameter "run"."""

    def __init__(self, guest: Guest, name: str, **parameters: object) -> None:
        self.guest = guest
        self.parameters = f"/sys/module/{name}/parameters"
        guest.insmod(name, **parameters)

    def words(self, command: str, cpu: int | None = None) -> str:
        """Return the shell's words for a command."""
        name, *args = command.split()
        args = [str(int(arg) % 2**64) if arg[0] == "-" else arg
                for arg in args]
        line = f"echo {' '.join([name, *args])} >{self.parameters}/run"
        return line if cpu is None else f"taskset {1 << cpu:x} sh -c '{line}'"

    def __call__(self, *commands: str, cpu: int | None = None) -> None:
        self.guest.run("\n".join(self.words(c, cpu) for c in commands))

    def measure(self, command: str, cpu: int | None = None) -> int:
        self(command, cpu=cpu)
        return int(self.guest.read(f"{self.parameters}/result"))


def load_client(guest: Guest, **settings: object) -> tuple[Profiler, Driver]:
    """Load the profiler and kp_client, and then write the settings."""
    profiler = load(guest, fixture=False)
    client = Driver(guest, "kp_client")
    profiler.set(**settings)
    return profiler, client


def load_memory(guest: Guest, **parameters: object) -> tuple[Profiler, Driver]:
    """Load kp_memory, and then the profiler, by default on its functions."""
    memory = Driver(guest, "kp_memory")
    parameters = {"filter": "pmm_*", "track": "slab", **parameters}
    return load(guest, fixture=False, **parameters), memory


def _is_sheaf(site: Record) -> bool:
    """Linux 7.3's allocator takes objects for itself, to keep spares in."""
    return "sheaf" in site.via or "__pcs_replace" in site.via


def sites(dump: Dump, counter: str) -> list[Record]:
    found = dump.find("site", counter=dump.one("counter", name=counter).id)
    return [site for site in found if not _is_sheaf(site)]


def sheaf_bytes(dump: Dump) -> int:
    return sum(site.value for site in dump["site"] if _is_sheaf(site))


def by_path(dump: Dump, counter: str, field: str = "value") -> dict[str, int]:
    """Return one figure of a tree counter for each path where it is not 0."""
    sums: collections.Counter[str] = collections.Counter()
    for site in sites(dump, counter):
        sums[dump.path(site.node)] += site[field]
    return {path: value for path, value in sums.items() if value}


def buckets(dump: Dump, name: str) -> dict[tuple[int, int], int]:
    """Return the counts that are not 0 of a histogram, by their bounds."""
    metric = dump.one("metric", name=name)
    return {(bucket.lo, bucket.hi): bucket["count"]
            for bucket in dump.find("bucket", metric=metric.id)
            if bucket["count"]}
