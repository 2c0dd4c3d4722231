"""The hypervisor: every machine of a sandbox."""

import asyncio
import shutil
import traceback
from pathlib import Path
from typing import Literal

from sandbox.fabric import Cloud, Disturbance, Host
from sandbox.faults import Faults
from sandbox.machines import linux_image, tasks
from sandbox.machines.kube.cluster import Cluster
from sandbox.machines.machine import TIMINGS, Machine
from sandbox.machines.talos import image as talos_image

BROKEN_IMAGE = "never-boots"


class Fleet:
    def __init__(
        self, directory: Path, timing: Literal["fast", "slow"] = "fast", faults: Faults | None = None, boot: float = 0
    ) -> None:
        self._boot_time = boot
        self._faults = faults or Faults()
        self._directory = directory.resolve() / "machines"
        self._timing = TIMINGS[timing]
        self._clusters: dict[str, Cluster] = {}
        # All by loopback address, which no two servers share.
        self._machines: dict[str, Machine] = {}
        self._running: dict[str, asyncio.Task[None]] = {}
        self._crashed: set[str] = set()

    async def power_on(self, host: Host, cloud: Cloud) -> None:
        if host.address in self._running or host.address in self._crashed:
            return
        if host.address not in self._machines:
            self._machines[host.address] = self._build(host, cloud)
        self._running[host.address] = asyncio.create_task(_boot(self._machines[host.address], self._boot_time))

    async def power_off(self, host: Host) -> None:
        await self._halt(host.address, "powered off")

    async def destroy(self, host: Host) -> None:
        await self._halt(host.address, "destroyed")
        self._crashed.discard(host.address)
        if machine := self._machines.pop(host.address, None):
            shutil.rmtree(machine.disk.root)

    async def crash(self, name: str) -> None:
        addresses = [machine.host.address for machine in self._named(name)]
        self._crashed.update(addresses)
        for address in addresses:
            await self._halt(address, "crashed")

    async def disturb(self, name: str, disturbance: Disturbance) -> None:
        for machine in self._named(name):
            machine.log("machine", f"fault: {disturbance}")
            if disturbance == "stop_etcd":
                machine.etcd_stopped.set()
                for cluster in self._clusters.values():
                    cluster.withdraw(machine)
            else:
                machine.apid_is_cut = disturbance == "cut_apid"
                machine.apid_switched.set()

    async def close(self) -> None:
        await asyncio.gather(*(self._halt(address, "the sandbox is closing") for address in list(self._running)))

    def _named(self, name: str) -> list[Machine]:
        machines = [machine for machine in self._machines.values() if machine.host.name == name]
        if not machines:
            raise KeyError(f"no machine is named {name}")
        return machines

    def _build(self, host: Host, cloud: Cloud) -> Machine:
        folder = self._directory / host.name.replace("/", "_")
        if any(other.folder == folder for other in self._machines.values()):
            folder = folder.with_name(f"{folder.name}.{host.cloud}-{host.id}")
        machine = Machine(host, cloud, folder, self._timing, self._clusters, self._faults)
        # An earlier sandbox in this directory may have left a disk of this name.
        shutil.rmtree(machine.disk.root, ignore_errors=True)
        machine.disk.root.mkdir(parents=True, mode=0o700)
        return machine

    async def _halt(self, address: str, reason: str) -> None:
        if task := self._running.pop(address, None):
            self._machines[address].log("machine", reason)
            await tasks.stop(task)


async def _boot(machine: Machine, delay: float) -> None:
    machine.log("machine", f"powered on at {machine.host.address} with image {machine.host.image}")
    if machine.host.image == BROKEN_IMAGE:
        machine.log("machine", "this image never boots")
        return
    await asyncio.sleep(delay)
    boot = talos_image.boot if talos_image.NAME.match(machine.host.image) else linux_image.boot
    try:
        await boot(machine)
    except Exception:
        machine.log("machine", f"halted by a fault in the sandbox:\n{traceback.format_exc()}")
