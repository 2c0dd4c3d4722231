"""The administrator's kubeconfig."""

import base64

import yaml

from ..model import pki
from ..model.record import Keys


def new_kubeconfig(name: str, endpoint: tuple[str, int], keys: Keys, now: float) -> str:
    client = pki.new_client(keys.authorities["client_ca"], "kubernetes-admin", ["system:masters"], now, pki.YEAR)
    user = f"{name}-admin"
    credential = {"client-certificate-data": encoded(client.certificate), "client-key-data": encoded(client.key)}
    return yaml.safe_dump(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": name, "cluster": _cluster(endpoint, keys)}],
            "users": [{"name": user, "user": credential}],
            "contexts": [{"name": f"{user}@{name}", "context": {"cluster": name, "user": user}}],
            "current-context": f"{user}@{name}",
        }
    )


def expiry_of(kubeconfig: str | None, endpoint: tuple[str, int], keys: Keys) -> float | None:
    """None unless it is a kubeconfig for this very cluster, and for no other."""
    try:
        config = yaml.load(kubeconfig or "", yaml.CSafeLoader)
        (only,) = config["clusters"]
        if not _cluster(endpoint, keys).items() <= only["cluster"].items():
            return None
        return pki.expiry_of(base64.b64decode(config["users"][0]["user"]["client-certificate-data"]).decode())
    except (yaml.YAMLError, LookupError, TypeError, ValueError):
        return None


def encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _cluster(endpoint: tuple[str, int], keys: Keys) -> dict[str, str]:
    return {
        "server": f"https://{endpoint[0]}:{endpoint[1]}",
        "certificate-authority-data": encoded(keys.authorities["server_ca"].certificate),
    }
