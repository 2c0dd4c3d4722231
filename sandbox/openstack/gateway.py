"""What happens around every request: authentication, microversions, faults and the log."""

import asyncio
import re
from functools import partial
from typing import Any

from aiohttp import web

from sandbox import faults, wire
from sandbox.journal import NO_REPLY
from sandbox.openstack import cinder, discovery, glance, keystone
from sandbox.openstack.calls import Call, Handler, Reply
from sandbox.openstack.errors import ApiError, unauthorized
from sandbox.openstack.identity import Identity, Token
from sandbox.openstack.neutron import api as neutron
from sandbox.openstack.nova import catalogue, servers
from sandbox.openstack.octavia import api as octavia
from sandbox.openstack.region import CLOUD, Region, new_id

NEWEST_MICROVERSION = 93
ROUTES = {
    "/identity/v3": keystone.ROUTES,
    "/compute/v2.1": [*catalogue.ROUTES, *servers.ROUTES],
    "/network/v2.0": neutron.ROUTES,
    "/image/v2": glance.ROUTES,
    "/volume/v3": cinder.ROUTES,
    "/volume/v3/{project:[0-9a-f]{32}}": cinder.ROUTES,
    "/load-balancer/v2/lbaas": octavia.ROUTES,
    "/load-balancer/v2.0/lbaas": octavia.ROUTES,
}
SECRET_KEYS = ("password", "secret", "adminPass")


class Gateway:
    def __init__(self, region: Region, identity: Identity, newest_microversion: int = NEWEST_MICROVERSION) -> None:
        self._region = region
        self._identity = identity
        self._newest = newest_microversion

    def application(self) -> web.Application:
        application = web.Application()
        for base, routes in ROUTES.items():
            for method, path, handler in routes:
                application.router.add_route(method, base + path, partial(self._serve, handler))
        application.router.add_route("*", "/{anything:.*}", partial(self._serve, _no_such_endpoint))
        return application

    async def _serve(self, handler: Handler, request: web.Request) -> web.Response:
        facilities, exchange = self._region.facilities, await wire.arrival(CLOUD, request)
        token = self._identity.validate(request.headers.get("X-Auth-Token", ""))
        if token is self._identity.console:
            earlier = set(self._region.work)
            _, reply = self._outcome(handler, request, exchange["body"], token, None)
            if request.headers.get("Prefer") != "respond-async" and (started := self._region.work - earlier):
                await asyncio.wait(started)
            return _response(reply)

        fault = facilities.faults.strike(CLOUD, request.method, request.path)
        await asyncio.sleep(self._region.latency.request + (fault.seconds if isinstance(fault, faults.Hold) else 0))
        token, reply = self._outcome(handler, request, exchange["body"], token, fault)
        if isinstance(fault, faults.LostReply):
            # It comes from a proxy in front of the service, so it is no JSON.
            reply = Reply(NO_REPLY) if fault.drop else Reply(504, "<html><body>504 Gateway Time-out</body></html>")
        exchange["body"], exchange["reply"] = _redacted(exchange["body"]), _redacted(reply.body)
        facilities.journal.record({**exchange, "status": reply.status, "token": token.purpose if token else None})
        return wire.dropped(request) if reply.status == NO_REPLY else _response(reply)

    def _outcome(
        self, handler: Handler, request: web.Request, body: Any, token: Token | None, fault: faults.RequestFault | None
    ) -> tuple[Token | None, Reply]:
        service, origin = request.path.split("/")[1], str(request.url.origin())
        try:
            if isinstance(fault, faults.Refusal):
                raise ApiError(fault.status, f"injected fault: {fault.code}", fault.code)
            if request.method == "GET" and (found := discovery.document(origin, request.path, self._newest)):
                return token, Reply(*found)
            if (request.method, request.path) == ("POST", "/identity/v3/auth/tokens"):
                return keystone.log_in(self._identity, body, origin)
            if token is None:
                raise unauthorized()
            if request.match_info.get("project", token.user.project.id) != token.user.project.id:
                raise ApiError(400, "Malformed request url")
            microversion = self._microversion(request) if service == "compute" else 0
            reply = handler(Call(service, token, request.url, dict(request.match_info), body, microversion, fault))
        except ApiError as error:
            return token, Reply(error.status, error.envelope(service))
        if microversion:
            reply.headers["OpenStack-API-Version"] = f"compute 2.{microversion}"
        if request.method != "GET":
            self._region.on_change()
        return token, reply

    def _microversion(self, request: web.Request) -> int:
        asked = request.headers.get("OpenStack-API-Version", "").partition("compute ")[2]
        asked = asked or request.headers.get("X-OpenStack-Nova-API-Version", "2.1")
        if asked == "latest":
            return self._newest
        parts = re.fullmatch(r"(\d+)\.(\d+)", asked)
        if parts is None:
            raise ApiError(
                400, f"API Version String {asked} is of invalid format. Must be of format MajorNum.MinorNum."
            )
        if parts[1] != "2" or not 1 <= int(parts[2]) <= self._newest:
            limits = f"Minimum is 2.1 and maximum is 2.{self._newest}."
            raise ApiError(406, f"Version {asked} is not supported by the API. {limits}")
        return int(parts[2])


def _response(reply: Reply) -> web.Response:
    headers = {"X-OpenStack-Request-ID": f"req-{new_id()}", **reply.headers}
    if isinstance(reply.body, dict):
        return web.json_response(reply.body, status=reply.status, headers=headers)
    return web.Response(status=reply.status, text=reply.body, content_type="text/html", headers=headers)


def _redacted(content: Any) -> Any:
    if not isinstance(content, dict):
        return content
    return {
        key: "***" if key in SECRET_KEYS and isinstance(value, str) else _redacted(value)
        for key, value in content.items()
    }


def _no_such_endpoint(_: Call) -> Reply:
    raise ApiError(404, "The resource could not be found.", "HTTPNotFound")
