# SPDX-License-Identifier: GPL-2.0
"""The programs that read kprof's exports."""

import collections
import contextlib
import functools
import json
import math
import os
import re
import shutil
import subprocess
import time
import urllib.parse
import urllib.request
from pathlib import Path

from export_sample import run
from harness import host
from harness.archive import Archive, host_release

# Loopback is never reached through a proxy.
fetch = functools.partial(
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open,
    timeout=30)


def flamegraph(folded):
    """Return the SVG that flamegraph.pl draws, having ignored no line."""
    script = next(Path("/usr").glob("lib/*/perl5/*/Devel/NYTProf/"
                                    "flamegraph.pl"), None) or \
        "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
    done = subprocess.run(["perl", script, "--minwidth=0"], check=True,
                          input=folded.encode(), capture_output=True)
    assert done.stderr == b""
    return done.stdout


def pprof(path, *options):
    """Return each function's flat and cumulative value."""
    text = run("go", "tool", "pprof", "-top", "-nodefraction=0", *options,
               path, env={**os.environ, "GOTOOLCHAIN": "local",
                          "PPROF_TMPDIR": str(path.parent)})
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+%  (.*)$",
                      text, re.M)
    return {name: (int(flat), int(cum)) for flat, cum, name in rows}


def callgrind(path, event, *options):
    """Return each function's cost, and the total under "PROGRAM TOTALS"."""
    done = subprocess.run(
        ["callgrind_annotate", "--threshold=100", "--auto=no",
         "--show-percs=no", f"--show={event}", *options, path],
        check=True, capture_output=True, text=True)
    assert done.stderr == ""
    rows = re.findall(r"^ *([\d,]+) +(?:\?\?\?:(.*)|(PROGRAM TOTALS))$",
                      done.stdout, re.M)
    return {name or total: int(cost.replace(",", ""))
            for cost, name, total in rows if cost != "0"}


@functools.cache
def prometheus_program(name):
    """Return prometheus or promtool, from a package that is only unpacked."""
    archive = Archive(host_release())
    packages = ["prometheus"] + ["promtool"] * (host_release() != "bookworm")
    root = host.cached_version(host.CACHE / "programs/prometheus",
                               lambda: archive.version("prometheus"),
                               lambda root: archive.unpack(packages, root))
    return root / "usr/bin" / name


def promtool(text):
    """Return promtool's status, 3 for mere style, and what it says."""
    done = subprocess.run([prometheus_program("promtool"), "check", "metrics"],
                          input=text, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


class Exposition:
    """A scrape, checked for what promtool lets through."""

    def __init__(self, text):
        self.samples = {}
        families = re.findall(r"^# TYPE (\S+)", text, re.M)
        assert len(families) == len(set(families))
        for line in text.split("\n")[:-1]:
            if not line.startswith("#"):
                self._add(line)
        self._check_histograms()

    def _add(self, line):
        name, labels, value = re.fullmatch(r"([\w:]+)(\{.*\})? (\S+)",
                                           line).groups()
        pairs = re.findall(r'(\w+)=("(?:[^"\\]|\\.)*")', labels or "")
        key = name, frozenset((k, json.loads(v)) for k, v in pairs)
        assert key not in self.samples, f"given twice: {line}"
        self.samples[key] = value

    def _check_histograms(self):
        histograms = collections.defaultdict(list)
        for (name, labels), value in self.samples.items():
            le = dict(labels).get("le")
            if le:
                histograms[name.removesuffix("_bucket"),
                           labels - {("le", le)}].append(
                    (float(le), int(value)))
        for (name, labels), buckets in histograms.items():
            edges, counts = zip(*buckets)
            assert list(edges) == sorted(set(edges))
            assert list(counts) == sorted(counts)
            assert edges[-1] == math.inf
            assert int(self.samples[f"{name}_count", labels]) == counts[-1]
            assert (f"{name}_sum", labels) in self.samples

    def value(self, name, **labels):
        return self.samples[name, frozenset(labels.items())]

    def select(self, name, by, **labels):
        """Return the values of the matching series, by one of their labels."""
        return {dict(found)[by]: value
                for (other, found), value in self.samples.items()
                if other == name and found >= frozenset(labels.items())}


@contextlib.contextmanager
def daemon(command, log, announcement, **options):
    """Run a server; yield it and the address that it says it listens on."""
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output,
                                   **options)
    try:
        def address():
            assert process.poll() is None, log.read_text()
            return re.search(announcement, log.read_text())
        yield process, eventually(address)[1]
    finally:
        process.kill()
        process.wait()


def eventually(find):
    """Return the first true result of find()."""
    deadline = time.monotonic() + 90
    while not (found := find()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


@contextlib.contextmanager
def prometheus(directory, target):
    """Yield a function that queries a server which has scraped target."""
    config = directory / "prometheus.yml"
    config.write_text(json.dumps({"scrape_configs": [{
        "job_name": "kprof", "scrape_interval": "1s",
        "static_configs": [{"targets": [target]}]}]}))
    command = [prometheus_program("prometheus"), f"--config.file={config}",
               f"--storage.tsdb.path={directory}/data",
               "--web.listen-address=127.0.0.1:0"]
    log = directory / "prometheus.log"

    with daemon(command, log,
                r'Listening on".* address=(\S+)') as (_, address):
        def query(expression):
            url = f"http://{address}/api/v1/query?" + \
                urllib.parse.urlencode({"query": expression})
            return [(row["metric"], float(row["value"][1]))
                    for row in json.load(fetch(url))["data"]["result"]]

        eventually(lambda: "is ready" in log.read_text())
        eventually(lambda: query("up == 1"))
        yield query


@contextlib.contextmanager
def chromium(directory):
    """Yield Selenium's handle on a headless browser."""
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.ignore_local_proxy_environment_variables()
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run",
                 "disable-background-networking", "disable-component-update",
                 "disable-sync", "disable-dev-shm-usage",
                 "host-resolver-rules=MAP * ~NOTFOUND",
                 "window-size=1280,900", f"user-data-dir={directory}"):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")),
                          options=options) as browser:
        yield browser


_READ_TIMELINE = """
const [text, done] = arguments;

import("./models/trace/trace.js").then(async Trace => {
    const model = Trace.TraceModel.Model.createWithAllHandlers();
    const tasks = [], totals = {};

    function add({ entry, children }, above) {
        const total = totals[entry.name] ??= [0, 0];

        total[0]++;
        total[1] += above.includes(entry.name) ? 0 : 1000 * entry.dur;
        children.forEach(child => add(child, [...above, entry.name]));
    }

    await model.parse(JSON.parse(text).traceEvents);
    const parsed = model.parsedTrace(0);
    const { processes } = (parsed.data ?? parsed).Renderer;
    for (const { threads } of processes.values())
        for (const { name, tree } of threads.values()) {
            tasks.push(name);
            tree.roots.forEach(root => add(root, []));
        }
    return [tasks, totals];
}).then(done, error => done(String(error)));
"""


def devtools_timeline(browser, text):
    """Have the engine of Chromium's Performance panel read a timeline.

    Return its tracks' names, and each function's calls and wall time in ns.
    """
    browser.get("devtools://devtools/bundled/inspector.html")
    result = browser.execute_async_script(_READ_TIMELINE, text)
    assert not isinstance(result, str), result
    return result
