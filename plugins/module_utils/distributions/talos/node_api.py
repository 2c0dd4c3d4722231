"""Talos's node API. Nodes have no open port, so every call goes to the endpoint, and Talos passes it on."""

import asyncio
import ssl
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from grpclib.client import Channel
from grpclib.const import Status
from grpclib.exceptions import GRPCError

from ...model.errors import Unknown
from ...model.observation import Machine, Member
from ...model.run import Run
from ...workload.tls import client_context
from ..etcd import Report, combined, hex_id, member_from, successor_among
from ..grpc import FAILURES, Schema, channel_to, explain

PORT = 50000
_READ_TIMEOUT = 5
_WRITE_TIMEOUT = 30
_CHUNK = 1 << 20
_SERVICE = "/machine.MachineService"


@cache
def _schema() -> Schema:
    replies = {
        "Hostname": {"hostname": (2, "string")},
        "ServiceList": {"services": (2, "Service[]")},
        "EtcdMemberList": {"members": (3, "Member[]")},
        "EtcdStatus": {"status": (2, "MemberStatus")},
    }
    return Schema(
        {
            "Health": {"unknown": (1, "bool"), "healthy": (2, "bool")},
            "Service": {"id": (1, "string"), "health": (4, "Health")},
            "Member": {
                "id": (2, "uint64"),
                "hostname": (3, "string"),
                "peer_urls": (4, "string[]"),
                "is_learner": (6, "bool"),
            },
            "MemberStatus": {"member_id": (10, "uint64"), "leader": (4, "uint64"), "errors": (8, "string[]")},
            "Local": {"query_local": (1, "bool")},
            "Bootstrap": {"recover_etcd": (1, "bool")},
            "Chunk": {"content": (2, "bytes")},
            "MemberId": {"member_id": (1, "uint64")},
            **replies,
            # Every reply is a list, with an item for each node that was asked.
            **{f"{method}Reply": {"messages": (1, f"{method}[]")} for method in replies},
        }
    )


class NodeApi:
    def __init__(self, run: Run) -> None:
        self._run = run

    def bootstrap(self, founder: Machine, *, recover: bool = False) -> None:
        """Any node would accept this and found a cluster, so it goes only to one that says it is the founder."""
        self._write(founder, "Bootstrap", _schema()["Bootstrap"](recover_etcd=recover), done=Status.ALREADY_EXISTS)

    def stream_snapshot(self, machine: Machine, write: Callable[[bytes], object]) -> None:
        def fetch(channel: Channel) -> Awaitable[None]:
            return _schema().download(channel, f"{_SERVICE}/EtcdSnapshot", write, _route(machine))

        self._with_machine(machine, "EtcdSnapshot", fetch)

    def upload_snapshot(self, founder: Machine, snapshot: Path) -> None:
        def chunks() -> Iterator[bytes]:
            with snapshot.open("rb") as file:
                while chunk := file.read(_CHUNK):
                    self._run.before_write()
                    yield chunk

        def send(channel: Channel) -> Awaitable[None]:
            return _schema().upload(channel, f"{_SERVICE}/EtcdRecover", chunks(), _route(founder))

        self._with_machine(founder, "EtcdRecover", send)

    def measure(self, machines: Sequence[Machine]) -> list[Member]:
        running = [
            each for each in machines if each.server and each.server.state != "stopped" and each.server.addresses
        ]

        async def ask_all() -> list[Report | str]:
            return await asyncio.gather(*map(self._report, running))

        return combined(dict(zip((each.name for each in running), asyncio.run(ask_all()), strict=True)))

    def remove(self, member: Member, machines: Sequence[Machine]) -> None:
        leaver = next((each for each in machines if each.member == member), None)
        if leaver and leaver.joined and member.fault is None:
            if member.leader:
                self._write(leaver, "EtcdForfeitLeadership")
            try:
                self._write(leaver, "EtcdLeaveCluster")
            except Unknown as error:
                self._run.say(f"{error}; removing its member from outside")
            else:
                return
        request = _schema()["MemberId"](member_id=int(member.id, 16))
        self._write(successor_among(machines, member), "EtcdRemoveMemberByID", request, done=Status.NOT_FOUND)

    async def _report(self, machine: Machine) -> Report | str:
        try:
            async with asyncio.timeout(_READ_TIMEOUT), self._channel() as channel:
                status, listing, services = await asyncio.gather(
                    self._read(channel, machine, "EtcdStatus"),
                    # It needs a leader, and without `query_local` another member could answer.
                    self._read(channel, machine, "EtcdMemberList", _schema()["Local"](query_local=True)),
                    self._read(channel, machine, "ServiceList"),
                )
        except FAILURES as failure:
            return explain(failure)
        return Report(
            member_id=hex_id(status.status.member_id),
            leader_id=hex_id(status.status.leader),
            members=[member_from(entry, entry.hostname) for entry in listing.members],
            errors=list(status.status.errors),
            failing_services=tuple(
                each.id for each in services.services if not (each.health.unknown or each.health.healthy)
            ),
        )

    async def _read(self, channel: Channel, machine: Machine, method: str, request: Any = None) -> Any:
        reply = await self._call(channel, machine, method, request, f"{method}Reply")
        if not reply.messages:
            raise ConnectionError(f"an empty reply to {method}")
        return reply.messages[0]

    def _write(self, machine: Machine, method: str, request: Any = None, done: Status | None = None) -> None:
        async def send(channel: Channel) -> None:
            self._run.before_write()
            async with asyncio.timeout(_WRITE_TIMEOUT):
                await self._call(channel, machine, method, request, "Empty")

        self._with_machine(machine, method, send, done)

    def _with_machine(
        self, machine: Machine, method: str, action: Callable[[Channel], Awaitable[None]], done: Status | None = None
    ) -> None:
        async def send() -> None:
            async with self._channel() as channel:
                # A cloud hands a dead server's address to the next one.
                async with asyncio.timeout(_READ_TIMEOUT):
                    found = (await self._read(channel, machine, "Hostname")).hostname
                if found != machine.name:
                    raise ConnectionError(f"its address is answered by {found}")
                await action(channel)

        try:
            asyncio.run(send())
        except FAILURES as failure:
            if not (isinstance(failure, GRPCError) and failure.status == done):
                raise Unknown("NodeApiUnreachable", f"{machine.name} to take {method} ({explain(failure)})") from None

    @staticmethod
    async def _call(channel: Channel, machine: Machine, method: str, request: Any, reply: str) -> Any:
        schema = _schema()
        request = schema["Empty"]() if request is None else request
        return await schema.call(channel, f"{_SERVICE}/{method}", request, reply, _route(machine))

    def _channel(self) -> Channel:
        host = self._run.endpoint[0]
        return channel_to(self._tls, host, host=host, port=PORT)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        authority = self._run.keys.authorities["os_ca"]
        return client_context(authority.certificate, self._run.client_certificate(authority, ["os:admin"]))


def _route(machine: Machine) -> dict[str, str]:
    if machine.server is None or not machine.server.addresses:
        raise ConnectionError("it has no address")
    return {"node": machine.server.addresses[0]}
