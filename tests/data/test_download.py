import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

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
        self.server.on_request()
        reply = self.server.script.pop(0) if self.server.script else "good"
        if isinstance(reply, int):
            self.send_error(reply)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write({"good": CONTENT, "truncated": CONTENT[:100], "corrupt": CONTENT[::-1]}[reply])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def direct_and_quick(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "FIRST_PAUSE_S", 0)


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


def test_succeeds_after_failures(server, tmp_path):
    server.script = [503, "truncated", "corrupt"]
    fetch(server.url, MD5, tmp_path / "file.csv")
    assert (tmp_path / "file.csv").read_bytes() == CONTENT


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
