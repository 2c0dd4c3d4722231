"""Mutual TLS that trusts one authority and nothing else."""

import ssl
import tempfile

from ..model.record import KeyPair


def client_context(authority_certificate: str, client: KeyPair) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # The authority may be an intermediate that the user brought.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.load_verify_locations(cadata=authority_certificate)
    with tempfile.NamedTemporaryFile("w") as private_file:
        private_file.write(client.certificate + client.key)
        private_file.flush()
        context.load_cert_chain(private_file.name)
    return context
