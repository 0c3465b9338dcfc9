"""A process that has the libraries of a build's jobs loaded, and forks a copy of itself for each job.

Importing JAX, pandas and Matplotlib takes longer than most jobs do. The process itself never computes, so each job
still starts from a clean state. It declines a job that needs other settings of those libraries, which `launch.py` then
runs in a process of its own.
"""

import atexit
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import traceback
from pathlib import Path
from socketserver import ForkingMixIn, UnixStreamServer
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from predvar.pipeline import process, runner
from predvar.pipeline.job import COMPILED, JobFile
from predvar.pipeline.launch import ADDRESS
from predvar.stages import environment
from predvar.store.folders import PACKAGE

FEWEST_JOBS = 3
"""With fewer to do, the process would cost more than it saves."""


def start() -> None:
    """Start the process for this call of the workflow. Only on Linux is it safe to fork with these libraries loaded."""
    if sys.platform != "linux":
        return
    # Only this user can enter the folder, and so reach the socket.
    folder = TemporaryDirectory(prefix="predvar-")
    os.environ[ADDRESS] = address = str(Path(folder.name, "socket"))
    with socket.socket(socket.AF_UNIX) as listening:
        try:
            listening.bind(address)
        except OSError:
            return
        listening.listen(socket.SOMAXCONN)
        command = [sys.executable, "-P", "-m", __name__, str(listening.fileno()), str(os.getpid())]
        variables = process.with_this_source(os.environ)
        child = subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL, pass_fds=[listening.fileno()])

    @atexit.register
    def stop() -> None:
        child.terminate()
        child.wait()
        folder.cleanup()


def _source() -> dict[Path, tuple[int, int]]:
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in PACKAGE.rglob("*.py")}


class Server(ForkingMixIn, UnixStreamServer):
    max_children = sys.maxsize
    block_on_close = False

    def __init__(self, descriptor: int, parent: int) -> None:
        super().__init__("", None, bind_and_activate=False)  # type: ignore[arg-type]
        self.socket = socket.socket(fileno=descriptor)
        self.parent, self.source, self.flags = parent, _source(), environment.xla_flags()
        self.streams: list[int] = []
        process.limit_threads(1)
        environment.prepare(self.flags)
        environment.share_compilations(COMPILED, 1)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        """Read a job's command, and load its modules. Whatever goes wrong here shows again when it runs alone."""
        _, self.streams, _, _ = socket.recv_fds(request, 1, 2)
        try:
            with request.makefile("rb") as channel:
                self.arguments, folder, self.variables = json.loads(channel.readline())
            options = runner.parser().parse_args(self.arguments)
            settings = JobFile.read(options.settings)
            asked = (options.threads, options.gpus, settings.xla_flags, Path(folder))
            # After an edit, the loaded modules are no longer those that a job's record would name.
            if asked != (1, 0, self.flags, Path.cwd()) or _source() != self.source:
                return False
            for module in filter(None, [settings.job.module, settings.job.variant]):
                process.import_quickly(module)
            settings.job.digest()
        except (Exception, SystemExit):
            return False
        # A fork keeps only one thread.
        return psutil.Process().num_threads() == 1

    def finish_request(self, request: Any, client_address: Any) -> None:
        """Run the job, in the copy."""
        self.socket.close()
        for stream, own in zip(self.streams, (sys.stdout, sys.stderr), strict=True):
            os.dup2(stream, own.fileno())
        os.environ.clear()
        os.environ.update(self.variables)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        request.sendall(b"started\n")
        # The allocator is set up before the first thread starts.
        process.keep_freed_memory()
        threading.Thread(target=_die_with_launcher, args=[request], daemon=True).start()
        try:
            status = runner.main(self.arguments)
        except Exception:
            traceback.print_exc()
            status = 1
        sys.stdout.flush()
        request.sendall(f"{status}\n".encode())

    def service_actions(self) -> None:
        while self.streams:
            os.close(self.streams.pop())
        super().service_actions()
        if os.getppid() != self.parent:
            shutil.rmtree(Path(self.socket.getsockname()).parent)
            sys.exit()


def _die_with_launcher(connection: socket.socket) -> None:
    """Snakemake stops a job by stopping its command, which closes the connection."""
    connection.recv(1)
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Server(*map(int, sys.argv[1:])).serve_forever(poll_interval=0.1)
