"""Other people's servers, on loopback."""

import contextlib
import socket
import subprocess

from support.collector import eventually


@contextlib.contextmanager
def serving(port, *command):
    def listens():
        assert process.poll() is None
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(list(map(str, command))) as process:
        try:
            eventually(listens)
            yield
        finally:
            process.terminate()
