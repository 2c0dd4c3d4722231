"""What RKE2's install script leaves on a disk. Nothing is fetched."""

import re

from sandbox.machines.linux.systemd import UNITS
from sandbox.machines.machine import Failure, Machine

PROGRAM = "/usr/local/bin/rke2"
"""Holds the installed version, as text."""
STABLE = "v1.34.3+rke2r1"
RELEASE = re.compile(r"v\d+\.\d+\.\d+(-rc\d+)?\+rke2r\d+")


async def install(machine: Machine, arguments: list[str]) -> str:
    kind, version, artifacts = arguments
    if artifacts:
        archive = f"{artifacts}/rke2.linux-amd64.tar.gz"
        if not machine.disk.has(archive):
            raise Failure(f"{archive} does not exist")
        version = machine.disk.path(archive).read_text(errors="replace").strip()
    version, kind = version or STABLE, kind or "server"
    if not RELEASE.fullmatch(version):
        raise Failure(f"there is no release {version!r}; they are named like {STABLE}")
    if kind not in ("server", "agent"):
        raise Failure(f"INSTALL_RKE2_TYPE is {kind!r}, not server or agent")
    machine.disk.write(PROGRAM, version)
    machine.disk.write(f"{UNITS}/rke2-{kind}.service", "")
    machine.disk.write("/usr/local/share/rke2/rke2-cis-sysctl.conf", "vm.overcommit_memory=1\n")
    return f"installed the RKE2 {version} {kind}\n"
