# SPDX-License-Identifier: GPL-2.0
"""Run kprof in a guest."""

import json
import shlex

from profiler import Dump, fixture_command

MODULE = "/run/pm/modules/prof_metrics.ko"
SETTINGS = ("enable", "filter", "under", "pids", "cgroup", "slow_ns", "track",
            "errors", "split", "when", "pair", "trace")


def kprof(guest, arguments, status=0, **options):
    result = guest.run(f"kprof {arguments}", host=guest.has_host, check=False,
                       **options)
    assert result.status == status, result.stderr
    return result


def kprof_json(guest, command, arguments=""):
    return json.loads(kprof(guest, f"{command} --json {arguments}").stdout)


def calling(*commands):
    """Return the "-- COMMAND" that gives the fixture these commands."""
    return "-- sh -c " + shlex.quote("; ".join(map(fixture_command, commands)))


def saved(guest, name="kprof.dump", checksum=True):
    return Dump(guest.read(f"/tmp/{name}"), checksum)


def settings(profiler):
    return {name: profiler.get(name) for name in SETTINGS}


def until_recording(word):
    """Return the shell's words that wait for kprof's message in "log"."""
    return f"until grep -qs '{word}' log; do sleep 0.05; done"


def start_kprof(guest, arguments, word="recording until"):
    """Start kprof, and return its job once it has said word on stderr."""
    job = guest.start(f"exec kprof {arguments} >/dev/null 2>log.$$",
                      host=guest.has_host)
    guest.run(f"""until grep -qs '{word}' log.{job.pid}; do
        kill -0 {job.pid}; sleep 0.05; done""")
    return job


def recordings(guest):
    """Return the rows of kprof status by id, where 0 is the default."""
    return {row["id"]: row
            for row in kprof_json(guest, "status")["recordings"]}
