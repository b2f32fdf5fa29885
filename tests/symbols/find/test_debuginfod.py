"""Downloads from servers that these tests start on loopback: elfutils' own, and faulty ones."""

import os
import socket
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import urlopen

import pytest

from memprof.model.modules import Module
from memprof.symbols.binaries import Binaries
from tests.support.cli import memprof, refusal
from tests.support.toolchain import call, tool
from tests.symbols.builds import FIXTURES
from tests.symbols.record import recorded_answers
from tests.symbols.sites import RUN, SHOP, build_id, named, place, top

# debuginfod has no option for the address that it listens on, and would take them all.
LOOPBACK_ONLY = """
#include <arpa/inet.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>
int bind(int fd, const struct sockaddr *address, socklen_t size) {
    if (address->sa_family != AF_INET) return errno = EADDRNOTAVAIL, -1;
    struct sockaddr_in local = *(const struct sockaddr_in *)address;
    local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return syscall(SYS_bind, fd, &local, size);
}
"""
PROGRAM = f"/buildid/{build_id(SHOP / 'shop')}/debuginfo"


@pytest.fixture(autouse=True)
def no_proxy(own_folders, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def free_url():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"http://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture
def elfutils(parts, save, monkeypatch, tmp_path):
    served = tmp_path / "served"
    for source in (parts / "shop.debug", parts / "libstore.so.stripped", FIXTURES / "dwz"):
        place(source, served / source.name)
    place(FIXTURES / "dwz.sup", served / "dwz.sup")
    call(tool("gcc"), "-shared", "-fPIC", save(LOOPBACK_ONLY, "bind.c"), "-o", tmp_path / "bind.so")
    url = free_url()
    command = [tool("debuginfod"), "-p", url.rpartition(":")[2], "-d", ":memory:", "-F", served]
    environment = {**os.environ, "LD_PRELOAD": str(tmp_path / "bind.so")}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 60
            while b'scanned_files_total{source="file"} 4' not in metrics(url):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            listening = f"0100007F:{int(url.rpartition(':')[2]):04X} 00000000:0000"
            assert listening in Path("/proc/net/tcp").read_text()
            monkeypatch.setenv("DEBUGINFOD_URLS", url)
            yield server
        finally:
            server.kill()


def metrics(url):
    with suppress(OSError), urlopen(f"{url}/metrics", timeout=10) as response:
        return response.read()
    return b""


def test_elfutils_server(elfutils, parts, monkeypatch, tmp_path):
    assert "no debug info" in refusal("show", RUN, "-b", parts / "shop.stripped")
    monkeypatch.setenv("DEBUGINFOD_MAXSIZE", "1000")
    assert "raise DEBUGINFOD_MAXSIZE" in top()[1]
    monkeypatch.delenv("DEBUGINFOD_MAXSIZE")
    rows, warnings = top()
    assert "127.0.0.1" not in warnings
    assert {"load_orders()", "store_fill"} <= {name for name, _, _ in rows}

    binaries = Binaries()
    (match,) = binaries.find([Module(bytes.fromhex(build_id(FIXTURES / "dwz")))])
    addresses, theirs = recorded_answers("gcc")  # these need the supplement too
    ours = binaries.symbolize(match, binaries.open_dwarf(match), addresses, as_llvm=True)
    assert [[f.function for f in c] for c in ours] == [[f.function for f in c] for c in theirs]

    elfutils.kill()
    assert top() == (rows, warnings)  # neither hits nor misses are asked for again
    found = call(tool("debuginfod-find"), "debuginfo", build_id(SHOP / "shop"))
    assert found.startswith(os.fsencode(tmp_path / "cache"))


@pytest.fixture
def serve(monkeypatch):
    """Start a server that has only the program's debug file, and answers for it as told."""
    servers, requests = [], []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append(self.path)
                with suppress(ConnectionError):
                    answer(self) if self.path == PROGRAM else self.send_error(404)

            def log_message(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,)).start()
        urls = " ".join(f"http://127.0.0.1:{server.server_port}/" for server in servers)
        monkeypatch.setenv("DEBUGINFOD_URLS", urls)
        return requests

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def sending(data, claimed=None):
    def answer(handler):
        handler.send_response(200)
        if claimed:
            handler.send_header("Content-Length", claimed)
        handler.end_headers()
        handler.wfile.write(data)

    return answer


def dripping(handler):
    sending(b"")(handler)
    for _ in range(100):
        handler.wfile.write(b"x")
        time.sleep(0.1)


FAULTS = {
    "its build id is": (sending((SHOP / "plugin.so").read_bytes()), {}),
    "not a valid ELF file": (sending(b"<html>Please log in</html>"), {}),
    "was cut off": (sending(b"\x7fELF", claimed=5000), {}),
    "is over 4.0 GiB": (sending(b"", claimed=2**40), {}),
    "raise DEBUGINFOD_MAXSIZE": (sending(bytes(3 << 20)), {"DEBUGINFOD_MAXSIZE": "2000000"}),
    "answered 503": (lambda handler: handler.send_error(503), {}),
    "no answer for 1 s": (lambda _: time.sleep(1.5), {"DEBUGINFOD_TIMEOUT": "1"}),
    "took over 1 s": (dripping, {"DEBUGINFOD_MAXTIME": "1"}),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_server_is_reported_and_the_next_is_asked(
    cause, serve, parts, monkeypatch, tmp_path
):
    answer, variables = FAULTS[cause]
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    serve(answer)
    serve(sending((parts / "shop.debug").read_bytes()))
    rows, warnings = top()
    (warning,) = [line for line in warnings.splitlines() if "127.0.0.1" in line]
    assert cause in warning
    assert "load_orders()" in {name for name, _, _ in rows}
    kept = [path for path in tmp_path.glob("cache/debuginfod_client/*/*") if path.stat().st_size]
    assert [path.read_bytes() for path in kept] == [(parts / "shop.debug").read_bytes()]


def test_a_server_that_is_down_is_tried_once(monkeypatch):
    monkeypatch.setenv("DEBUGINFOD_URLS", free_url())
    assert top()[1].count("Connection refused; check DEBUGINFOD_URLS") == 1


def test_nothing_is_asked_for_that_is_here_or_not_needed(serve, shop):
    requests = serve(sending(b""))
    memprof("info", RUN)
    memprof("show", RUN, "-b", shop)
    assert not requests
    assert named("-b", shop)
    assert requests
    assert PROGRAM not in requests


def test_a_folder_as_the_server(parts, monkeypatch, tmp_path):
    place(parts / "shop.debug", tmp_path / f"mirror{PROGRAM}")
    monkeypatch.setenv("DEBUGINFOD_URLS", (tmp_path / "mirror").as_uri())
    assert "DEBUGINFOD" not in top()[1]
    assert "load_orders()" in named()


def test_a_limit_that_is_no_number(serve, monkeypatch):
    serve(sending(b""))
    monkeypatch.setenv("DEBUGINFOD_TIMEOUT", "soon")
    assert "DEBUGINFOD_TIMEOUT is 'soon'" in refusal("top", RUN)


def noting_headers(seen, answer):
    return lambda handler: (seen.append(handler.headers), answer(handler))


@pytest.mark.parametrize("form", ["http://me:p%40ss@{}", "me:p@ss@{}/", "ima:ignore me:p@ss@{}"])
def test_a_password_and_extra_headers_are_sent(serve, parts, save, monkeypatch, form):
    seen = []
    serve(noting_headers(seen, sending((parts / "shop.debug").read_bytes())))
    address = os.environ["DEBUGINFOD_URLS"].split("/")[2]
    monkeypatch.setenv("DEBUGINFOD_URLS", form.format(address))
    monkeypatch.setenv("DEBUGINFOD_HEADERS_FILE", str(save("\nX-Token: a: b\r\n  \nno colon\n")))
    assert "load_orders()" in named()
    assert [(each["Authorization"], each["X-Token"]) for each in seen] == [
        ("Basic bWU6cEBzcw==", "a: b")
    ]


def test_secrets_reach_no_other_server_and_no_message(serve, save, monkeypatch):
    seen = []
    serve(noting_headers(seen, lambda handler: handler.send_error(403)))
    other = os.environ["DEBUGINFOD_URLS"].rstrip("/")

    def redirect(handler):
        handler.send_response(302)
        handler.send_header("Location", other + PROGRAM)
        handler.end_headers()

    serve(noting_headers(seen, redirect))
    first = os.environ["DEBUGINFOD_URLS"].split()[1]
    monkeypatch.setenv("DEBUGINFOD_URLS", first.replace("//", "//me:sec/ret@"))
    monkeypatch.setenv("DEBUGINFOD_HEADERS_FILE", str(save("X-Token: secret")))
    warnings = top()[1]
    assert "answered 403" in warnings and "sec/ret" not in warnings
    sent = [("Authorization" in each, "X-Token" in each) for each in seen]
    assert sent == [(True, True), (False, False)]


def test_a_file_that_needs_a_signature_is_not_left_for_gdb(serve, parts, monkeypatch, tmp_path):
    requests = serve(sending((parts / "shop.debug").read_bytes()))
    urls = f"ima:enforcing {os.environ['DEBUGINFOD_URLS']} ima:ignore"
    monkeypatch.setenv("DEBUGINFOD_URLS", urls)
    assert "ima:" not in top()[1]
    assert "load_orders()" in named() and requests.count(PROGRAM) == 1
    assert not list(tmp_path.glob("cache/debuginfod_client/*/debuginfo"))


def test_old_markers_of_misses_are_cleared(serve, save, tmp_path):
    requests = serve(lambda handler: handler.send_error(404))
    old = save("", "cache/debuginfod_client/00ff/.debuginfo-not-at-01234567")
    os.utime(old, (0, 0))
    top(), top()
    assert requests.count(PROGRAM) == 1 and not old.parent.exists()
    save("0\n", "cache/debuginfod_client/cache_miss_s")
    top()
    assert requests.count(PROGRAM) == 2
