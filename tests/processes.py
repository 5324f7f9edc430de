"""Starting, watching and stopping programs on this machine."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [bound.getsockname()[1] for bound in sockets]
    for bound in sockets:
        bound.close()
    return ports


def wait_for(condition, seconds=180, pause=0.005):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(pause)
    return value


@contextmanager
def running(*command, **options):
    """A process that is killed with its children, without warning, when the block ends."""
    process = psutil.Popen([str(word) for word in command], **options)
    try:
        yield process
    finally:
        kill(process)


def kill(process):
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


def succeed(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout
