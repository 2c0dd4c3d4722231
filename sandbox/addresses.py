"""Gives each sandbox a /16 of loopback addresses to itself."""

import errno
import random
import socket
from ipaddress import IPv4Network

CLAIM_PORT = 20127
SECOND_OCTETS = range(64, 255)


class AddressBlock:
    """The claim is a bound socket: the kernel grants it to one process, and frees it when that process dies."""

    def __init__(self) -> None:
        for octet in random.sample(SECOND_OCTETS, len(SECOND_OCTETS)):
            self._unused = iter(IPv4Network(f"127.{octet}.0.0/16").hosts())
            try:
                self._claim = socket.create_server((self.allocate(), CLAIM_PORT))
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
            else:
                return
        raise RuntimeError("every block of loopback addresses is taken; stop some sandboxes")

    def allocate(self) -> str:
        """Never repeats, so that a stale address reaches nobody."""
        return str(next(self._unused))

    def release(self) -> None:
        self._claim.close()
