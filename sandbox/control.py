"""The loopback API through which the command line and the tests steer a sandbox."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import get_args

from aiohttp import web
from pydantic import ValidationError

from sandbox.fabric import Disturbance
from sandbox.faults import FAULT, RateLimit, Revocation
from sandbox.simulator import Created, Facilities, Simulator


class Control:
    def __init__(self, facilities: Facilities, clouds: list[Simulator]) -> None:
        self._facilities = facilities
        self._clouds = clouds

    def application(self) -> web.Application:
        application = web.Application()
        application.add_routes(
            [
                web.get("/resources", self._list_resources),
                web.post("/crashes", self._crash),
                *(web.post(f"/{kind}", partial(self._disturb, kind)) for kind in get_args(Disturbance)),
                web.get("/faults", self._list_faults),
                web.post("/faults", self._inject),
                web.delete("/faults", self._clear_faults),
            ]
        )
        return application

    def _resources(self) -> list[Created]:
        return [resource for cloud in self._clouds for resource in cloud.resources()]

    async def _list_resources(self, _: web.Request) -> web.Response:
        return web.json_response(self._resources())

    async def _crash(self, request: web.Request) -> web.Response:
        return await self._to_machine(request, self._facilities.hypervisor.crash)

    async def _disturb(self, disturbance: Disturbance, request: web.Request) -> web.Response:
        return await self._to_machine(request, partial(self._facilities.hypervisor.disturb, disturbance=disturbance))

    async def _to_machine(self, request: web.Request, act: Callable[[str], Awaitable[None]]) -> web.Response:
        name = (await request.json())["server"]
        servers = [resource["name"] for resource in self._resources() if resource["kind"] == "server"]
        if name not in servers:
            raise web.HTTPNotFound(text=f"no server is named {name}; there are: {', '.join(servers) or 'none'}")
        try:
            await act(name)
        except KeyError as error:
            raise web.HTTPConflict(text=f"{name} has not been powered on yet") from error
        return web.json_response(None)

    async def _list_faults(self, _: web.Request) -> web.Response:
        return web.json_response([fault.model_dump(mode="json") for fault in self._facilities.faults.pending])

    async def _inject(self, request: web.Request) -> web.Response:
        try:
            fault = FAULT.validate_json(await request.read())
        except ValidationError as error:
            raise web.HTTPBadRequest(text=str(error)) from error
        clouds = [cloud for cloud in self._clouds if fault.cloud in (None, cloud.name)]
        if not clouds:
            raise web.HTTPBadRequest(text=f"no cloud is named {fault.cloud}")
        if isinstance(fault, Revocation) and not any(fault.token in cloud.tokens for cloud in clouds):
            raise web.HTTPBadRequest(text="name the token to revoke by its purpose, such as read_write")
        if isinstance(fault, RateLimit):
            for cloud in clouds:
                cloud.set_remaining_requests(fault.remaining)
        else:
            self._facilities.faults.pending.append(fault)
        return web.json_response(None)

    async def _clear_faults(self, _: web.Request) -> web.Response:
        self._facilities.faults.pending.clear()
        return web.json_response(None)
