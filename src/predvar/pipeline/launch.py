"""The command of every rule. It hands a job to the build's warm process if there is one, and else runs the job itself.

It imports little, since its own start is what the warm process is there to save.
"""

import json
import os
import signal
import socket
import sys

ADDRESS = "PREDVAR_WARM_PROCESS"
"""The environment variable with the path of that process's socket."""
KILLED = 128 + signal.SIGKILL


def hand_over(address: str, arguments: list[str]) -> int | None:
    """The exit status of the job, or None if the warm process does not take it."""
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rwb", buffering=0) as channel:
        try:
            connection.connect(address)
            socket.send_fds(connection, [b"."], [sys.stdout.fileno(), sys.stderr.fileno()])
            connection.sendall(json.dumps([arguments, os.getcwd(), dict(os.environ)]).encode() + b"\n")  # noqa: PTH109
            if not channel.readline():
                return None
        except OSError:
            return None
        # Ctrl-C reaches the job too, which tidies up before it answers.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        status = channel.readline()
    if not status:
        print("predvar: the job was killed, perhaps for lack of memory", file=sys.stderr)
    return int(status or KILLED)


def main() -> int:
    address = os.environ.get(ADDRESS)
    if address and (status := hand_over(address, sys.argv[1:])) is not None:
        return status

    from predvar.pipeline import runner

    return runner.main()


if __name__ == "__main__":
    sys.exit(main())
