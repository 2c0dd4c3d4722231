"""The keys that all servers share: taken from the founder's disk, made where missing, and handed to joiners."""

import time

from sandbox.machines import pki
from sandbox.machines.machine import Disk
from sandbox.machines.rke2.config import DATA

TLS = f"{DATA}/server/tls"
NAMES = ("server-ca", "client-ca", "request-header-ca", "etcd/server-ca", "etcd/peer-ca")
SERVICE_KEY = "service.key"
FILES = (SERVICE_KEY, *(f"{name}.{suffix}" for name in NAMES for suffix in ("crt", "key")))


def authority(disk: Disk, name: str) -> pki.KeyPair:
    return pki.KeyPair.at(disk, f"{TLS}/{name}")


def generate_missing(disk: Disk) -> None:
    for name in NAMES:
        if not (disk.has(f"{TLS}/{name}.crt") and disk.has(f"{TLS}/{name}.key")):
            pki.new_authority(f"rke2-{name.replace('/', '-')}@{int(time.time())}").save(disk, f"{TLS}/{name}")
    disk.remember(f"{TLS}/{SERVICE_KEY}", pki.key_text(pki.new_key()))


def export(disk: Disk) -> dict[str, str]:
    return {file: disk.read(f"{TLS}/{file}") for file in FILES}


def adopt(disk: Disk, files: dict[str, str]) -> None:
    for file in FILES:
        disk.write(f"{TLS}/{file}", files[file])
