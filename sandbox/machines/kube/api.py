"""A small Kubernetes client, with the watch cache and the control loop that the stand-ins share."""

import asyncio
import json
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

import aiohttp

from sandbox.machines import tasks
from sandbox.machines.machine import Failure, Machine

PORT = 6443
NODES = "/api/v1/nodes"
SIGNING_REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
REQUEST_TIMEOUT = aiohttp.ClientTimeout(total=10)
WATCH_TIMEOUT = aiohttp.ClientTimeout(sock_connect=10, sock_read=300)
LARGEST_OBJECT = 2**21
BATCHING_DELAY = 0.05

Object = dict[str, Any]


class ApiError(Failure):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Api:
    def __init__(self, session: aiohttp.ClientSession, server_name: str | None = None) -> None:
        self._session = session
        self._server_name = server_name

    async def get(self, path: str, **query: str) -> Any:
        return await self._send("GET", path, params=query)

    async def find(self, path: str) -> Any:
        """None if there is no such object."""
        with ignoring(404):
            return await self.get(path)
        return None

    async def create(self, path: str, body: Object) -> Any:
        return await self._send("POST", path, json=body)

    async def patch(self, path: str, body: Object) -> Any:
        headers = {"Content-Type": "application/strategic-merge-patch+json"}
        return await self._send("PATCH", path, json=body, headers=headers)

    async def delete(self, path: str, **options: object) -> None:
        with ignoring(404):
            await self._send("DELETE", path, json=options)

    async def watch(self, path: str, **query: str) -> AsyncIterator[Object]:
        parameters = {**query, "watch": "true", "timeoutSeconds": "240"}
        async with self._session.get(
            path, params=parameters, timeout=WATCH_TIMEOUT, server_hostname=self._server_name
        ) as response:
            response.raise_for_status()
            async for line in response.content:
                yield json.loads(line)

    async def _send(self, method: str, path: str, **options: Any) -> Any:
        async with self._session.request(method, path, server_hostname=self._server_name, **options) as response:
            is_json = response.content_type == "application/json"
            reply = await response.json() if is_json else {"message": f"{path} answers {response.status}"}
        if not response.ok:
            raise ApiError(response.status, reply["message"])
        return reply


@asynccontextmanager
async def connect(
    address: str, tls: ssl.SSLContext, port: int = PORT, server_name: str | None = None, token: str | None = None
) -> AsyncIterator[Api]:
    async with aiohttp.ClientSession(
        f"https://{address}:{port}",
        headers={"Authorization": f"Bearer {token}"} if token else None,
        connector=aiohttp.TCPConnector(ssl=tls),
        timeout=REQUEST_TIMEOUT,
        read_bufsize=LARGEST_OBJECT,
    ) as session:
        yield Api(session, server_name)


@contextmanager
def ignoring(*statuses: int) -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.status not in statuses:
            raise


class Mirror:
    """A collection of objects, kept current by a watch."""

    def __init__(self, api: Api, path: str, selector: str = "") -> None:
        self._api = api
        self._path = path
        self._selector = selector
        self._objects: dict[str, Object] = {}
        self.filled = asyncio.Event()
        self.listeners: list[asyncio.Event] = []

    def __iter__(self) -> Iterator[Object]:
        return iter(list(self._objects.values()))

    async def run(self, machine: Machine) -> None:
        while True:
            await tasks.retry(machine, f"watch of {self._path}", self._follow)
            await asyncio.sleep(machine.timing.retry)

    async def _follow(self) -> None:
        listing = await self._api.get(self._path, fieldSelector=self._selector)
        self._objects = {item["metadata"]["uid"]: item for item in listing["items"]}
        self.filled.set()
        self._notify()
        version = listing["metadata"]["resourceVersion"]
        async for event in self._api.watch(self._path, fieldSelector=self._selector, resourceVersion=version):
            item = event["object"]
            if event["type"] == "DELETED":
                self._objects.pop(item["metadata"]["uid"], None)
            elif event["type"] != "ERROR":  # The server ends the watch after an error.
                self._objects[item["metadata"]["uid"]] = item
            self._notify()

    def _notify(self) -> None:
        for listener in self.listeners:
            listener.set()


async def control(machine: Machine, name: str, step: Callable[[], Awaitable[None]], *mirrors: Mirror) -> None:
    """Run `step` when a mirror changes, and at intervals."""
    changed = asyncio.Event()
    for mirror in mirrors:
        mirror.listeners.append(changed)
        await mirror.filled.wait()
    while True:
        changed.clear()
        with reporting(machine, name):
            await step()
        with suppress(TimeoutError):
            async with asyncio.timeout(machine.timing.resync):
                await changed.wait()
        await asyncio.sleep(BATCHING_DELAY)


@contextmanager
def reporting(machine: Machine, source: str) -> Iterator[None]:
    """Log a failure and carry on. A conflict only means that a mirror is behind, and the next pass settles it."""
    try:
        with ignoring(404, 409):
            yield
    except tasks.EXPECTED_ERRORS as error:
        machine.log.changed(source, tasks.describe(error))


def path_of(kind: str, item: Object) -> str:
    metadata = item["metadata"]
    scope = f"namespaces/{metadata['namespace']}/" if "namespace" in metadata else ""
    return f"/api/v1/{scope}{kind}/{metadata['name']}"


def is_deleted(item: Object) -> bool:
    return "deletionTimestamp" in item["metadata"]


def owner_reference(node: Object) -> Object:
    return {"apiVersion": "v1", "kind": "Node", "name": node["metadata"]["name"], "uid": node["metadata"]["uid"]}


def condition_of(item: Object, kind: str) -> Object:
    return next((found for found in item.get("status", {}).get("conditions", []) if found["type"] == kind), {})


def condition(kind: str, status: str, reason: str = "", message: str = "") -> Object:
    return {"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": now()}


def node_condition(kind: str, status: str, reason: str, message: str) -> Object:
    return {**condition(kind, status, reason, message), "lastHeartbeatTime": now()}


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
