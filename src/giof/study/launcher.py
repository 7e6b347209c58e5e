"""Starts the jobs of a local workflow as forks of one process, which imports torch and the like for all of them.

The imports take two seconds, and a study has hundreds of jobs. Snakemake still runs a small process for each job.
That one relays its arguments, folder, environment and streams, and the job ends when it does. None of giof's own
stages is imported ahead, so a job runs the code that its record names. Without a launcher, as on a cluster or on
other systems than Linux, the small process runs the job itself.
"""

import gc
import json
import os
import shutil
import signal
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from giof.cli import main

#: Each job has one thread. glibc is told to keep freed memory, or page faults take up to a quarter of a training.
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
}
ASSIGNMENTS = " ".join(f"{name}={value}" for name, value in ENVIRONMENT.items())
_ADDRESS = "GIOF_LAUNCHER"
_LIBRARIES = "torch", "pandas", "pyarrow.parquet", "scipy.sparse.csgraph", "filelock", "numba"
_started: list[subprocess.Popen[bytes]] = []


def start() -> None:
    """The launcher lives as long as the calling process. Its socket is in a folder that only this user can enter."""
    if sys.platform != "linux":
        return
    address = Path(tempfile.mkdtemp(prefix="giof-"), "socket")
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(str(address))
        except OSError:  # The path is too long, or the file system has no sockets.
            shutil.rmtree(address.parent)
            return
        listener.listen(socket.SOMAXCONN)
        command, environment = [sys.executable, "-m", __name__, str(listener.fileno())], os.environ | ENVIRONMENT
        _started.append(subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, pass_fds=[listener.fileno()]))
    os.environ[_ADDRESS] = str(address)


def relay(arguments: Sequence[str]) -> int | None:
    """The exit status of the job, or None if there is no launcher to take it."""
    if _ADDRESS not in os.environ:
        return None
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(os.environ[_ADDRESS])
            socket.send_fds(connection, [b"."], [1, 2])
            connection.sendall(json.dumps([arguments, str(Path.cwd()), dict(os.environ)]).encode() + b"\n")
            if not connection.recv(1):
                return None
        except OSError:
            return None
        if status := connection.recv(1):
            return status[0]
    print(f"giof: the process of {' '.join(arguments)} died; it may have run out of memory", file=sys.stderr)
    return 1


class _Job(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        self.server.socket.close()  # type: ignore[attr-defined]
        for number, stream in enumerate(socket.recv_fds(self.request, 1, 2)[1], start=1):
            os.dup2(stream, number)
        arguments, folder, environment = json.loads(self.rfile.readline())
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        self.wfile.write(b".")
        _exit_after(lambda: self.request.recv(1))
        status = main(arguments)
        sys.stdout.flush()
        sys.stderr.flush()
        self.wfile.write(bytes([status]))


class _Launcher(socketserver.ForkingMixIn, socketserver.TCPServer):
    max_children = 1 << 16  # Snakemake decides how many run.


def _exit_after(wait: Callable[[], Any]) -> None:
    def watch() -> None:
        try:
            wait()
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _serve(listener: socket.socket) -> None:
    def workflow_ends() -> None:
        os.read(0, 1)
        shutil.rmtree(Path(listener.getsockname()).parent, ignore_errors=True)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C ends the workflow and the relays, and so all of this.
    _exit_after(workflow_ends)
    gc.set_threshold(200_000)
    *_, numba = map(import_module, _LIBRARIES)
    numba.njit(lambda: 0)()  # Loads its compiler.
    gc.freeze()
    server = _Launcher(("", 0), _Job, bind_and_activate=False)
    server.socket.close()
    server.socket = listener
    server.serve_forever()


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
