"""Copies of the keys and client files under Cluster API's names, for the tools that look there."""

from collections.abc import Mapping

import yaml

from ..distributions.talos.bundle import bundle_of
from ..model.record import Keys

SECRET_TYPE = "cluster.x-k8s.io/secret"
_RKE2_AUTHORITIES = {"ca": "server_ca", "cca": "client_ca", "etcd": "etcd_server_ca", "peer-etcd": "etcd_peer_ca"}
_FILE_KEYS = {"kubeconfig": "value", "talosconfig": "talosconfig"}
SUFFIXES = (*_RKE2_AUTHORITIES, "token", "talos", *_FILE_KEYS)

Copies = dict[str, dict[str, str]]
"""Each Secret's data, by what follows the cluster's name in its own."""


def copies_of(keys: Keys | None, files: Mapping[str, str]) -> Copies:
    copies = {name: {key: files[name]} for name, key in _FILE_KEYS.items() if name in files}
    if keys is None:
        return copies
    if "os_ca" in keys.authorities:
        authorities = {"ca": "server_ca"}
        copies["talos"] = {"bundle": yaml.dump(bundle_of(keys), Dumper=yaml.CSafeDumper)}
    else:
        authorities = _RKE2_AUTHORITIES
        copies["token"] = {"value": keys.tokens["server"]}
    for suffix, name in authorities.items():
        copies[suffix] = {"tls.crt": keys.authorities[name].certificate, "tls.key": keys.authorities[name].key}
    return copies
