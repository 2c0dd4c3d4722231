"""Fetching a file, which works for loopback only, and decrypting one."""

import ssl

import aiohttp
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from yarl import URL

from sandbox.machines import tasks
from sandbox.machines.machine import Failure, Machine

OUTSIDE = "127.0.0.1"
"""The one address at which a machine finds a service that is not its cloud's."""


async def download(machine: Machine, arguments: list[str]) -> str:
    text, output, authority = arguments
    url = URL(text, encoded=True)
    if url.host != OUTSIDE:
        raise Failure(f"Could not resolve host: {url.host}")
    try:
        tls = ssl.create_default_context(cafile=machine.disk.path(authority) if authority else None)
        async with aiohttp.ClientSession() as session, session.get(url, ssl=tls, allow_redirects=False) as response:
            if response.status != 200:
                raise Failure(f"The requested URL returned error: {response.status}")
            machine.disk.write(output, await response.read())
    except (aiohttp.ClientError, OSError) as error:
        raise Failure(tasks.describe(error)) from error
    return ""


async def openssl(machine: Machine, arguments: list[str]) -> str:
    match arguments:
        case ["enc", "-d", "-aes-256-ctr", "-K", key, "-iv", counter, "-in", source, "-out", target]:
            cipher = Cipher(algorithms.AES256(bytes.fromhex(key)), modes.CTR(bytes.fromhex(counter))).decryptor()
            machine.disk.write(target, cipher.update(machine.disk.path(source).read_bytes()))
        case _:
            machine.log("openssl", f"not run: {' '.join(arguments[:1])}")
    return ""
