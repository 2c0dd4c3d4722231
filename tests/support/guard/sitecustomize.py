"""Loaded by every Python that a test starts: logs what it dials and sends, and lets nothing leave loopback."""

import ipaddress
import os
import sys

WRITES = (b"POST ", b"PUT /", b"PATCH", b"DELET")


def note(line):
    if path := os.environ.get("SLIPWAY_TEST_TRAFFIC"):
        with open(path, "a") as log:  # noqa: PTH123 (importing pathlib here would slow every start)
            log.write(line + "\n")


def is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def watch(event, arguments):
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        host, port = arguments[1][:2]
    elif event == "socket.getaddrinfo" and arguments[0] and arguments[1] and not is_loopback(arguments[0]):
        host, port = arguments[:2]
    else:
        if event == "http.client.send" and isinstance(arguments[1], bytes) and arguments[1][:5] in WRITES:
            note(f"write {arguments[0].host} {arguments[1].partition(b' HTTP/')[0].decode()}")
        return
    note(f"dial {host} {port}")
    # Only `make test-live BILLED=yes` sets this.
    if not is_loopback(host) and not os.environ.get("SLIPWAY_TEST_ANYWHERE"):
        raise PermissionError(f"tests dial loopback only, not {host}")


sys.addaudithook(watch)
