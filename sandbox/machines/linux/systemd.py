"""Units that stay enabled across boots, tell when they are ready, and restart when they fail."""

import asyncio
import traceback
from collections.abc import Awaitable, Callable, Mapping

from sandbox.machines import tasks
from sandbox.machines.machine import Failure, Machine

UNITS = "/usr/local/lib/systemd/system"
ENABLED = "/etc/systemd/system/multi-user.target.wants"
RESTART_DELAY = 5

Service = Callable[[Machine, asyncio.Event], Awaitable[None]]
"""Runs until it is cancelled, and sets the event once it is ready."""


class Systemd:
    def __init__(self, machine: Machine, services: Mapping[str, Service]) -> None:
        self._machine = machine
        self._services = services
        self._running: dict[str, asyncio.Task[None]] = {}
        self._ready = {unit: asyncio.Event() for unit in services}

    def start_enabled(self) -> None:
        for unit in self._services:
            if self._machine.disk.has(f"{ENABLED}/{unit}"):
                self._start(unit)

    async def shut_down(self) -> None:
        await tasks.stop(*self._running.values())

    async def systemctl(self, arguments: list[str]) -> str:
        verb, *names = [word for word in arguments if not word.startswith("-")] or ["list-units"]
        units = [unit for name in names if (unit := f"{name.removesuffix('.service')}.service") in self._services]
        if not units or verb not in ("enable", "start", "restart"):
            self._machine.log("systemctl", f"not run: {' '.join(arguments)}")
            return ""
        for unit in units:
            if not self._machine.disk.has(f"{UNITS}/{unit}"):
                raise Failure(f"Unit {unit} not found.")
            if verb == "enable":
                self._machine.disk.write(f"{ENABLED}/{unit}", "")
            if verb == "restart" and unit in self._running:
                await tasks.stop(self._running.pop(unit))
            if verb != "enable" or "--now" in arguments:
                self._start(unit)
                if "--no-block" not in arguments:
                    await self._ready[unit].wait()
        return ""

    def _start(self, unit: str) -> None:
        if unit not in self._running:
            self._ready[unit].clear()
            self._machine.log(unit, "starting")
            self._running[unit] = asyncio.create_task(self._supervise(unit))

    async def _supervise(self, unit: str) -> None:
        while True:
            try:
                await self._services[unit](self._machine, self._ready[unit])
            except tasks.EXPECTED_ERRORS as error:
                self._machine.log.changed(unit, f"failed: {tasks.describe(error)}")
            except Exception:
                self._machine.log.changed(unit, f"failed by a fault in the sandbox:\n{traceback.format_exc()}")
            await asyncio.sleep(RESTART_DELAY)
