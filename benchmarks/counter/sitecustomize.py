"""Loaded by every Python of a timed run: adds a byte to a file for each HTTP request that it sends.

The services' own logs would also count their calls to each other.
"""

import os
import sys
from typing import Any


def _count(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "http.client.send" and isinstance(arguments[1], bytes) and b" HTTP/1.1\r\n" in arguments[1]:
        descriptor = os.open(os.environ["SLIPWAY_BENCH_REQUESTS"], os.O_WRONLY | os.O_APPEND)
        os.write(descriptor, b".")
        os.close(descriptor)


sys.addaudithook(_count)
