"""What happens around every request: authentication, faults and the log."""

import asyncio
import math
import re
import time
from collections.abc import Callable
from functools import partial
from urllib.parse import parse_qsl

from aiohttp import web

from sandbox import faults, wire
from sandbox.journal import NO_REPLY, Exchange
from sandbox.latency import PROFILES
from sandbox.simulator import Facilities
from sandbox.stackit import (
    attachments,
    keypairs,
    load_balancers,
    lookups,
    networks,
    nics,
    public_ips,
    security_groups,
    servers,
    traffic,
    volumes,
)
from sandbox.stackit.accounts import CONSOLE, GRANT, Accounts, Caller
from sandbox.stackit.bodies import UUID
from sandbox.stackit.calls import Call, Route
from sandbox.stackit.catalogue import CLOUD, REGION
from sandbox.stackit.errors import ApiError, Json, Service, invalid
from sandbox.stackit.project import Project

IAAS = (lookups, keypairs, networks, nics, security_groups, public_ips, volumes, servers, attachments)
ROUTES: dict[Service, list[Route]] = {
    "iaas": [route for module in IAAS for route in module.ROUTES],
    "loadbalancer": load_balancers.ROUTES,
}

Outcome = tuple[int, Json | str | None]
Act = Callable[[faults.RequestFault | None], Outcome]


class Gateway:
    """Serves each service under its own name, where the cloud has a host for each."""

    def __init__(self, facilities: Facilities, accounts: Accounts) -> None:
        self._facilities = facilities
        self._accounts = accounts
        self._empty_at = -math.inf

    def set_remaining_requests(self, remaining: int) -> None:
        """There is no limit until this is called. Then one request a second is added."""
        self._empty_at = time.monotonic() - remaining

    def application(self) -> web.Application:
        application = web.Application()
        application.router.add_post("/token", self._serve_token)
        for service, routes in ROUTES.items():
            for route in (*routes, Route("*", "/{anything:.*}", 404, _no_such_endpoint)):
                handler = partial(self._serve_api, service, route)
                application.router.add_route(route.method, f"/{service}{route.path}", handler)
        return application

    async def _serve_token(self, request: web.Request) -> web.Response:
        exchange = await wire.arrival(CLOUD, request)
        is_form = request.content_type == "application/x-www-form-urlencoded"
        form = dict(parse_qsl((await request.read()).decode(errors="replace"))) if is_form else {}
        exchange["body"] = {"grant_type": form.get("grant_type")}

        def act(_: faults.RequestFault | None) -> Outcome:
            if form.get("grant_type") != GRANT:
                raise ApiError(400, f"send a form whose grant_type is {GRANT}", "unsupported_grant_type")
            key = self._accounts.verify(form.get("assertion", ""))
            exchange["token"] = key.purpose
            return 200, self._accounts.issue(key)

        return await self._answer("token", request, exchange, act)

    async def _serve_api(self, service: Service, route: Route, request: web.Request) -> web.Response:
        exchange, content = await wire.arrival(CLOUD, request), await request.read()
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        caller = self._accounts.authenticate(token) if scheme == "Bearer" else None
        exchange["token"] = caller.purpose if caller else None

        def act(fault: faults.RequestFault | None) -> Outcome:
            if caller is None:
                raise ApiError(401, "the access token is missing, invalid or expired")
            project = self._admit(request, caller)
            reply = route.handler(Call(caller, project, request.match_info, request.query, content, fault))
            if request.method != "GET":
                traffic.refresh(project)
            return route.status, reply

        return await self._answer(service, request, exchange, act)

    async def _answer(self, service: Service, request: web.Request, exchange: Exchange, act: Act) -> web.Response:
        at_console = exchange["token"] == CONSOLE
        fault = None if at_console else self._facilities.faults.strike(CLOUD, request.method, request.path)
        held = fault.seconds if isinstance(fault, faults.Hold) else 0
        await asyncio.sleep(PROFILES[self._facilities.settings.latency].request + held)
        status, reply = _outcome(service, act, fault)
        if not at_console:
            exchange["status"] = status
            exchange["reply"] = (
                reply | {"access_token": "hidden"} if isinstance(reply, dict) and "access_token" in reply else reply
            )
            self._facilities.journal.record(exchange)
        if status == NO_REPLY:
            return wire.dropped(request)
        return (
            web.json_response(reply, status=status)
            if isinstance(reply, dict)
            else web.Response(status=status, text=reply)
        )

    def _admit(self, request: web.Request, caller: Caller) -> Project:
        if caller.purpose != CONSOLE:
            if time.monotonic() < self._empty_at + 1:
                raise ApiError(429, "too many requests")
            self._empty_at += 1
        projects = {project.id: project for project in caller.identity.projects}
        project_id = request.match_info.get("project", next(iter(projects)))
        if not re.fullmatch(UUID, project_id):
            raise invalid("projectId", "must be a UUID")
        if project_id not in projects or (request.method != "GET" and not caller.identity.writes):
            raise ApiError(403, f"{caller.identity.mail} may not do this in project {project_id}")
        if request.match_info.get("region", REGION) != REGION:
            raise ApiError(404, f"region {request.match_info['region']} not found")
        return projects[project_id]


def _outcome(service: Service, act: Act, fault: faults.RequestFault | None) -> Outcome:
    try:
        if isinstance(fault, faults.Refusal):
            raise ApiError(fault.status, f"{fault.code}: injected fault", fault.code)
        outcome = act(fault)
    except ApiError as error:
        outcome = error.status, error.reply(service)
    if isinstance(fault, faults.LostReply):
        return (NO_REPLY, None) if fault.drop else (504, ApiError(504, "upstream request timeout").reply(service))
    return outcome


def _no_such_endpoint(_: Call) -> Json:
    raise ApiError(404, "the sandbox has no such endpoint")
