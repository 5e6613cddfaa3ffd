# SPDX-License-Identifier: GPL-2.0
"""kprof serve, on saved dumps. guest/test_serve_live.py has the module."""

import contextlib
import os
import resource
import select
import signal
import socket
import subprocess
import threading
import urllib.error
import urllib.request

import pytest

import consumers
from consumers import fetch
from export_sample import HOSTILE, Sample, as_text, hostile, run, typical

MAX_CONNECTIONS = 64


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


def descriptors(process):
    return len(os.listdir(f"/proc/{process.pid}/fd"))


@contextlib.contextmanager
def crowd(process, address, count=MAX_CONNECTIONS, request=b""):
    """Yield connections, once the server has accepted them all."""
    host, port = address.split(":")
    before = descriptors(process)
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(socket.socket()) for _ in range(count)]
        for client in clients:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            client.connect((host, int(port)))
        consumers.eventually(lambda: descriptors(process) >= before + count)
        for client in clients:
            client.sendall(request)
        yield clients


@contextlib.contextmanager
def out_of_descriptors(process, address):
    """Yield connections that have made the server's accept() fail."""
    limit = descriptors(process) + 8
    resource.prlimit(process.pid, resource.RLIMIT_NOFILE, (limit, limit))
    host, port = address.split(":")
    with crowd(process, address, 8) as clients, \
            socket.create_connection((host, int(port))) as waiting:
        waiting.sendall(b"GET / HTTP/1.0\r\n\r\n")
        assert not select.select([waiting], [], [], 0.3)[0]
        yield clients


@pytest.mark.parametrize("fill", [crowd, out_of_descriptors])
def test_a_full_server__answers_after_all_clients_left(serve, dump, fill):
    process, address = serve(dump)
    with fill(process, address) as clients:
        # One more turn of its loop, in which it stops listening.
        clients[0].sendall(b"G")
        assert not select.select(clients, [], [], 0.2)[0]
        # Stopped, so that it sees them all leave in one turn.
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        for client in clients:
            client.close()
        process.send_signal(signal.SIGCONT)
        reply = fetch(f"http://{address}/metrics", timeout=4)
        assert b"vfs_write" in reply.read()


@pytest.mark.full
@pytest.mark.parametrize("fill", [crowd, out_of_descriptors])
def test_a_full_server__answers_after_all_timed_out(serve, dump, fill):
    process, address = serve(dump)
    with fill(process, address) as clients:
        for client in clients:
            client.settimeout(60)
            assert client.recv(1) == b""
        assert "vfs_write" in scrape(address)


def test_slow_writers__make_room_for_a_scrape(serve, dump):
    process, address = serve(dump)
    done = threading.Event()

    def trickle(clients):
        while not done.wait(0.5):
            for client in clients:
                with contextlib.suppress(OSError):
                    client.send(b"x")

    with crowd(process, address, request=b"GET /") as clients:
        thread = threading.Thread(target=trickle, args=[clients])
        thread.start()
        try:
            assert "vfs_write" in scrape(address)
        finally:
            done.set()
            thread.join()
        # Only the oldest has had to go.
        assert select.select(clients, [], [], 0)[0] == clients[:1]


@pytest.mark.full
def test_a_slow_reader__makes_room_for_a_scrape(serve, tmp_path):
    sample = Sample()
    for number in range(200):
        sample.call(0, f"f{number}".ljust(600, "x"), calls=1, self_ns=1)
    process, address = serve(sample.save(tmp_path / "dump"))
    with crowd(process, address) as clients:
        clients[0].sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
        reply = fetch(f"http://{address}/metrics", timeout=20)
        # More than a socket holds, so the first reply was still being sent.
        assert len(reply.read()) > 5 << 20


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
