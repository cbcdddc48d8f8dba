"""Keeps the tests, and every Python that they start, on the loopback interface."""

import gc
import sys

gc.set_threshold(200_000)  # importing and compiling spend much of their time in collections

_LOCAL = (None, "", "localhost", "::1", "0.0.0.0", "::")


def _refuse_other_hosts(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    if host not in _LOCAL and not host.startswith("127."):
        # Not an Exception, which a client's retry loop would swallow.
        raise SystemExit(f"a test tried to reach {host}")


sys.addaudithook(_refuse_other_hosts)
