import base64
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def serving_request(node, dns=(), addresses=(), group="system:nodes", ca=False, usages=("server auth",)):
    """The spec of a kubelet's CertificateSigningRequest."""
    names = [*map(x509.DNSName, dns), *(x509.IPAddress(ip_address(each)) for each in addresses)]
    builder = x509.CertificateSigningRequestBuilder(x509.Name.from_rfc4514_string(f"CN=system:node:{node},O={group}"))
    builder = builder.add_extension(x509.BasicConstraints(ca=ca, path_length=None), critical=False)
    if names:
        builder = builder.add_extension(x509.SubjectAlternativeName(names), critical=False)
    request = builder.sign(ec.generate_private_key(ec.SECP256R1()), hashes.SHA256())
    return {
        "signerName": "kubernetes.io/kubelet-serving",
        "request": base64.b64encode(request.public_bytes(serialization.Encoding.PEM)).decode(),
        "usages": ["digital signature", *usages],
    }
