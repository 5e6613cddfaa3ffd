# SPDX-License-Identifier: GPL-2.0
"""kprof serve, on saved dumps. guest/test_serve_live.py has the module."""

import contextlib
import signal
import socket
import subprocess
import urllib.error
import urllib.request

import pytest

import consumers
from consumers import fetch
from export_sample import HOSTILE, Sample, as_text, hostile, run, typical


@pytest.fixture
def dump(tmp_path):
    return typical().save(tmp_path / "dump")


@pytest.fixture
def serve(kprof_path, tmp_path):
    """Start a server on a free port; return the process and its address."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(
            consumers.daemon([kprof_path, "serve", "--listen", "0",
                              *arguments], tmp_path / "serve.log",
                             r"serving http://(\S+)/metrics", **options))


def scrape(address):
    return fetch(f"http://{address}/metrics").read().decode()


def refusal(request):
    with pytest.raises(urllib.error.HTTPError) as error:
        fetch(request)
    return error.value.code, error.value.read().decode()


def test_prometheus__answers_with_the_known_figures(serve, dump, tmp_path):
    _, address = serve(dump)
    with consumers.prometheus(tmp_path, address) as query:
        def value(expression):
            [(_, found)] = query(expression)
            return found

        assert value('prof_function_calls_total{function="copy"}') == 217
        assert value("sum(prof_module_calls_total)") == 446
        assert value("sum(prof_function_self_seconds_total)") == \
            pytest.approx(100e-6)
        assert value('count(prof_function_partial{function=~"show.*"})') == 3
        assert 4095e-9 < value(
            "histogram_quantile(0.99, prof_function_duration_seconds_bucket"
            '{function="vfs_write"})') <= 8191e-9

        hostile().save(dump)
        rows = consumers.eventually(lambda: query("prof_slots_total"))
        assert {labels["slot"] for labels, _ in rows} == \
            set(map(as_text, HOSTILE))


def test_metrics__are_the_export_on_loopback(kprof_path, serve, dump):
    _, address = serve(dump)
    assert address.startswith("127.0.0.1:")
    reply = fetch(f"http://{address}/metrics?x=1")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0")
    assert reply.read().decode() == \
        run(kprof_path, "export", "--format", "prometheus", dump)


def test_metrics__are_bounded_by_default(serve, tmp_path):
    sample = Sample()
    for number in range(1000):
        sample.call(0, f"f{number}", calls=1, self_ns=number)
    _, address = serve(sample.save(tmp_path / "dump"))
    assert 9900 < len(consumers.Exposition(scrape(address)).samples) <= 10000


def test_stdin__is_read_once(serve, dump):
    with dump.open() as stdin:
        _, address = serve("-", stdin=stdin)
    assert "vfs_write" in scrape(address)
    assert "vfs_write" in scrape(address)


def test_a_bad_dump__fails_the_scrape_but_not_the_server(serve, dump):
    _, address = serve(dump)
    whole = dump.read_text()
    dump.write_text(whole[:whole.rindex("end ")])
    status, text = refusal(f"http://{address}/metrics")
    assert status == 503 and "cut" in text
    dump.write_text(whole)
    assert "vfs_write" in scrape(address)


def test_other_requests__are_turned_away(serve, dump):
    _, address = serve(dump)
    assert b"/metrics" in fetch(f"http://{address}/").read()
    assert refusal(f"http://{address}/other")[0] == 404
    assert refusal(urllib.request.Request(f"http://{address}/metrics",
                                          method="POST"))[0] == 405


def test_a_stalled_client__holds_nobody_up(serve, dump):
    _, address = serve(dump)
    host, port = address.split(":")
    with socket.create_connection((host, int(port))) as stalled:
        stalled.sendall(b"GET /met")
        assert "vfs_write" in scrape(address)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal__ends_it_cleanly(serve, dump, number):
    process, _ = serve(dump)
    process.send_signal(number)
    assert process.wait(30) == 0


def test_a_busy_port__is_named(kprof_path, serve, dump):
    _, address = serve(dump)
    done = subprocess.run([kprof_path, "serve", "--listen", address, dump],
                          capture_output=True, text=True, timeout=30)
    assert done.returncode == 1
    assert f"{address}: Address already in use" in done.stderr


@pytest.mark.parametrize("options, status, words", [
    ("--listen 65536", 2, "65535"),
    ("--listen 127.0.0.1", 2, "needs a port"),
    ("--listen :0", 2, "IP address"),
    ("--listen 0 --budget 10%", 2, "live module"),
    ("--listen 0 --value nope", 1, "no value named nope")])
def test_a_mistake__shows_at_once(kprof_path, dump, options, status, words):
    done = subprocess.run([kprof_path, "serve", *options.split(), dump],
                          capture_output=True, text=True, timeout=30)
    assert done.returncode == status and words in done.stderr
