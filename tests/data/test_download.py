import hashlib
import socket
import threading
import time
import tomllib
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import urllib3.util.connection
from paths import ROOT

from giof.data import download
from giof.data.download import RemoteFile, fetch, fetch_all
from giof.errors import GiofError

CONTENT = b"timestamp,a\n" * 500
MD5 = f"md5:{hashlib.md5(CONTENT).hexdigest()}"
SHA256 = f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"


class Handler(BaseHTTPRequestHandler):
    """Gives the server's scripted replies in turn, and then the right one."""

    def do_GET(self):
        self.server.requests += 1
        self.server.agent = self.headers["User-Agent"]
        self.server.on_request()
        reply = self.server.script.pop(0) if self.server.script else "good"
        if isinstance(reply, int):
            self.send_error(reply)
            return
        if isinstance(reply, tuple):
            status, retry_after = reply
            self.send_response(status)
            self.send_header("Retry-After", retry_after)
            self.end_headers()
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        if reply == "stalled":
            self.wfile.write(CONTENT[:100])
            self.rfile.read()  # This returns when the client hangs up.
            return
        self.wfile.write({"good": CONTENT, "truncated": CONTENT[:100], "corrupt": CONTENT[::-1]}[reply])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def direct(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The pauses between attempts, which are noted and not waited for."""
    pauses = []
    monkeypatch.setattr(download, "sleep", pauses.append)
    return pauses


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.requests, server.on_request = [], 0, lambda: None
        server.url = f"http://127.0.0.1:{server.server_port}/file.csv"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def port():
    """A loopback port that is ours, and refuses connections until `listen` is called."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        yield port


def url_of(port):
    return f"http://127.0.0.1:{port.getsockname()[1]}/file.csv"


@pytest.mark.parametrize("checksum", [MD5, SHA256, MD5.upper()])
def test_downloads_once(server, tmp_path, checksum):
    path = tmp_path / "new" / "file.csv"
    fetch(server.url, checksum, path)
    fetch(server.url, checksum, path)
    assert path.read_bytes() == CONTENT
    assert list(path.parent.iterdir()) == [path]
    assert server.requests == 1


def test_succeeds_after_failures(server, tmp_path, pauses):
    server.script = [503, "truncated", "corrupt"]
    fetch(server.url, MD5, tmp_path / "file.csv")
    assert (tmp_path / "file.csv").read_bytes() == CONTENT
    assert pauses == [0.5, 1, 2]


@pytest.mark.parametrize(
    ("reply", "reason", "requests"),
    [("truncated", "cut short", 3), ("corrupt", "has the checksum", 3), (503, "503", 3), (404, "404", 1)],
)
def test_failure_says_why_and_leaves_nothing(server, tmp_path, reply, reason, requests):
    server.script = [reply] * 3
    with pytest.raises(GiofError, match=reason):
        fetch(server.url, MD5, tmp_path / "file.csv", retries=2)
    assert server.requests == requests
    assert not list(tmp_path.iterdir())


def test_silent_server_times_out(port, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "READ_TIMEOUT_S", 0.05)
    port.listen()
    with pytest.raises(GiofError, match="did not answer in time"):
        fetch(url_of(port), MD5, tmp_path / "file.csv", retries=0)


def test_a_connection_that_times_out_is_tried_again(server, tmp_path, monkeypatch):
    connect = urllib3.util.connection.create_connection
    timeouts = []

    def connect_at_the_third_attempt(address, timeout, **options):
        timeouts.append(timeout)
        if len(timeouts) < 3:
            raise TimeoutError
        return connect(address, timeout, **options)

    monkeypatch.setattr(urllib3.util.connection, "create_connection", connect_at_the_third_attempt)
    fetch(server.url, MD5, tmp_path / "file.csv")
    assert (tmp_path / "file.csv").read_bytes() == CONTENT
    assert timeouts == [download.CONNECT_TIMEOUT_S] * 3


def test_a_reply_that_stalls_is_started_again(server, tmp_path, monkeypatch, capsys):
    # Only the first attempt is impatient, so that a busy machine cannot fail the second.
    monkeypatch.setattr(download, "READ_TIMEOUT_S", 0.3)
    monkeypatch.setattr(download, "sleep", lambda _: monkeypatch.setattr(download, "READ_TIMEOUT_S", 60))
    server.script = ["stalled"]
    fetch(server.url, MD5, tmp_path / "file.csv")
    assert (tmp_path / "file.csv").read_bytes() == CONTENT
    assert capsys.readouterr().err == "file.csv: the reply stalled for 0.3 s; trying again in 0.5 s\n"


@pytest.mark.parametrize(
    ("status", "retry_after", "pause"),
    [
        (429, "60", 60),
        (503, "120", 120),
        (429, "0", 0.5),
        (429, "Wed, 21 Oct 2015 07:28:00 GMT", 0.5),
        (429, "Wed, 21 Oct 99999 07:28:00 GMT", 0.5),
        (429, "soon", 0.5),
        (429, "-5", 0.5),
        (500, "60", 0.5),
    ],
)
def test_a_busy_server_sets_the_pause(server, tmp_path, pauses, status, retry_after, pause):
    server.script = [(status, retry_after)]
    fetch(server.url, MD5, tmp_path / "file.csv")
    assert pauses == [pause]


def test_a_busy_server_may_name_a_date(server, tmp_path, pauses):
    server.script = [(503, formatdate(time.time() + 90, usegmt=True))]
    fetch(server.url, MD5, tmp_path / "file.csv")
    assert pauses == [pytest.approx(90, abs=10)]


@pytest.mark.parametrize("retry_after", ["121", "86400", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_too_long_a_wait_ends_the_download_at_once(server, tmp_path, pauses, retry_after):
    server.script = [(429, retry_after)]
    with pytest.raises(GiofError, match=f"429 .* a wait of over 120 s .Retry-After: {retry_after}"):
        fetch(server.url, MD5, tmp_path / "file.csv")
    assert server.requests == 1
    assert pauses == []


def not_installed(name):
    raise download.metadata.PackageNotFoundError(name)


def test_the_agent_has_the_version_of_a_checkout_that_is_not_installed(server, tmp_path, monkeypatch):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    monkeypatch.setattr(download.metadata, "version", not_installed)
    fetch(server.url, MD5, tmp_path / "file.csv")
    assert server.agent == f"giof/{version}"


@pytest.mark.parametrize(("installed", "agent"), [(lambda _: "1.2.3", "giof/1.2.3"), (not_installed, "giof/unknown")])
@pytest.mark.parametrize("pyproject", [None, '[project]\nname = "other"\nversion = "9"'])
def test_the_agent_outside_a_checkout(server, tmp_path, monkeypatch, pyproject, installed, agent):
    if pyproject:
        (tmp_path / "pyproject.toml").write_text(pyproject)
    monkeypatch.setattr(download, "_PYPROJECT", tmp_path / "pyproject.toml")
    monkeypatch.setattr(download.metadata, "version", installed)
    fetch(server.url, MD5, tmp_path / "file.csv")
    assert server.agent == agent


def test_mismatch_is_kept_and_found_before_any_download(server, tmp_path):
    mine = tmp_path / "mine.csv"
    mine.write_bytes(b"my own")
    with pytest.raises(GiofError, match=r"mine\.csv: its checksum is md5:.*move it away"):
        fetch_all([RemoteFile(server.url, MD5, tmp_path / "absent.csv"), RemoteFile(server.url, MD5, mine)])
    assert mine.read_bytes() == b"my own"
    assert server.requests == 0


def test_file_that_appears_meanwhile_is_kept(server, tmp_path):
    path = tmp_path / "file.csv"
    server.on_request = lambda: path.write_bytes(b"my own")
    with pytest.raises(GiofError, match="its checksum is"):
        fetch(server.url, MD5, path)
    assert path.read_bytes() == b"my own"
    assert list(tmp_path.iterdir()) == [path]


def test_file_system_without_hard_links(server, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    fetch(server.url, MD5, tmp_path / "file.csv")
    assert (tmp_path / "file.csv").read_bytes() == CONTENT


def test_no_network_lists_what_is_still_missing(server, port, tmp_path):
    (tmp_path / "present.csv").write_bytes(CONTENT)
    files = [
        RemoteFile(url_of(port), MD5, tmp_path / "present.csv"),
        RemoteFile(server.url, MD5, tmp_path / "fetched.csv"),
        RemoteFile(url_of(port), MD5, tmp_path / "first.csv"),
        RemoteFile(url_of(port) + "?second", SHA256, tmp_path / "second.csv"),
    ]
    with pytest.raises(GiofError, match=r"(?s)connection failed.*`make demo` needs no download") as caught:
        fetch_all(files)
    listed = [line.split() for line in str(caught.value).splitlines() if line.startswith(" ")]
    assert listed == [[str(file.path), "from", file.url, f"({file.checksum})"] for file in files[2:]]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fetched.csv", "present.csv"]


@pytest.mark.parametrize("checksum", [MD5[4:], MD5[:-1], "crc:1234"])
def test_malformed_checksum(server, tmp_path, checksum):
    with pytest.raises(GiofError, match="is not a checksum"):
        fetch(server.url, checksum, tmp_path / "file.csv")
