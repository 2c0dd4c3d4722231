"""Port 50001, where a control-plane node gives a worker its apid certificate in return for the machine token."""

from contextlib import AbstractAsyncContextManager
from dataclasses import asdict

import aiohttp
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ed25519

from sandbox.machines import network, pki
from sandbox.machines.machine import Failure, Machine
from sandbox.machines.talos.config import SECRETS, Config

PORT = 50001
REQUEST_TIMEOUT = aiohttp.ClientTimeout(total=10)


def issue(config: Config, name: str, hosts: list[str]) -> pki.Pem:
    """With an Ed25519 key if the CA has one: some TLS libraries cannot talk to such a server."""
    authority = config.authority("machine.ca")
    ca_key = x509.load_pem_x509_certificate(authority.certificate.read_bytes()).public_key()
    key = ed25519.Ed25519PrivateKey.generate() if isinstance(ca_key, ed25519.Ed25519PublicKey) else None
    return authority.issue(name, hosts=hosts, key=key)


def serving(machine: Machine, config: Config, certificate: pki.Pem) -> AbstractAsyncContextManager[None]:
    async def sign(request: web.Request) -> web.Response:
        body = await request.json()
        if body["token"] != config.get("machine.token"):
            raise web.HTTPUnauthorized(text="machine.token is not this cluster's")
        return web.json_response(asdict(issue(config, body["name"], body["hosts"])))

    tls = pki.server_context(certificate.save(machine.disk, f"{SECRETS}/trustd"))
    return network.serving([web.post("/certificate", sign)], machine.host.address, PORT, tls)


async def request(machine: Machine, config: Config, server: str) -> pki.Pem:
    url = f"https://{machine.reach(server, PORT)}:{PORT}/certificate"
    tls = pki.client_context(config.authority("machine.ca").certificate)
    body = {"token": config.get("machine.token"), "name": config.hostname, "hosts": config.apid_names()}
    try:
        async with (
            aiohttp.ClientSession(timeout=REQUEST_TIMEOUT) as session,
            session.post(url, json=body, ssl=tls, server_hostname=server) as response,
        ):
            if not response.ok:
                raise Failure(f"trustd refuses: {await response.text()}")
            return pki.Pem(**await response.json())
    except aiohttp.ClientConnectorCertificateError as error:
        reason = error.certificate_error
        raise Failure(f"trustd's certificate is refused (is machine.ca this cluster's?): {reason}") from error
