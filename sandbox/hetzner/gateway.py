"""What happens around every request: authentication, metering, faults and the log."""

import asyncio
import secrets
from functools import partial

from aiohttp import web

from sandbox import faults, wire
from sandbox.hetzner import firewalls, load_balancers, lookups, networks, placement_groups, servers, ssh_keys, volumes
from sandbox.hetzner.accounts import CONSOLE, Accounts, Token
from sandbox.hetzner.calls import Call, Handler
from sandbox.hetzner.errors import ApiError, Json
from sandbox.hetzner.project import CLOUD, Project
from sandbox.journal import NO_REPLY
from sandbox.latency import PROFILES
from sandbox.simulator import Facilities

BASE_PATH = "/v1"
ROUTES = [
    *lookups.ROUTES,
    *ssh_keys.ROUTES,
    *networks.ROUTES,
    *firewalls.ROUTES,
    *placement_groups.ROUTES,
    *servers.ROUTES,
    *volumes.ROUTES,
    *load_balancers.ROUTES,
]


class Gateway:
    def __init__(self, facilities: Facilities, accounts: Accounts) -> None:
        self._facilities = facilities
        self._accounts = accounts

    def application(self) -> web.Application:
        application = web.Application()
        for method, path, handler in ROUTES:
            pattern = BASE_PATH + path.replace("{id}", r"{id:\d+}")
            application.router.add_route(method, pattern, partial(self._serve, handler))
        application.router.add_route("*", "/{anything:.*}", partial(self._serve, _no_such_endpoint))
        return application

    async def _serve(self, handler: Handler, request: web.Request) -> web.Response:
        exchange, content = await wire.arrival(CLOUD, request), await request.read()
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        token = self._accounts.authenticate(secret) if scheme == "Bearer" else None
        at_console = token is not None and token.purpose == CONSOLE
        fault = None if at_console else self._facilities.faults.strike(CLOUD, request.method, request.path)

        held = fault.seconds if isinstance(fault, faults.Hold) else 0
        await asyncio.sleep(PROFILES[self._facilities.settings.latency].request + held)
        status, reply = _outcome(handler, request, content, token, fault)

        if not at_console:
            purpose = token.purpose if token else None
            self._facilities.journal.record({**exchange, "status": status, "reply": reply, "token": purpose})
        return _response(request, status, reply, token)


def _outcome(
    handler: Handler, request: web.Request, content: bytes, token: Token | None, fault: faults.RequestFault | None
) -> tuple[int, Json | None]:
    try:
        project = _admit(request, token)
        if isinstance(fault, faults.Refusal):
            raise ApiError(fault.code, "injected fault", status=fault.status)
        omitted = fault.name if isinstance(fault, faults.Omission) else None
        reply = handler(Call(project, int(request.match_info.get("id", 0)), wire.query(request), content, omitted))
        if request.method != "GET":
            project.refresh_traffic()
        if isinstance(fault, faults.FailedAction) and reply:
            _doom_action(project, reply, fault)
        status = 204 if reply is None else 201 if request.method == "POST" else 200
    except ApiError as error:
        status, reply = error.status, error.reply
    if isinstance(fault, faults.LostReply):
        timeout = ApiError("timeout", "the request could not be answered in time")
        return (NO_REPLY, None) if fault.drop else (timeout.status, timeout.reply)
    return status, reply


def _admit(request: web.Request, token: Token | None) -> Project:
    if token is None:
        raise ApiError("unauthorized", "unable to authenticate")
    if token.purpose != CONSOLE and not token.project.budget.spend():
        raise ApiError("rate_limit_exceeded", "the project's limit of requests per hour is reached")
    if request.method != "GET" and not token.writes:
        raise ApiError("token_readonly", "the token may only be used for GET requests")
    return token.project


def _doom_action(project: Project, reply: Json, fault: faults.FailedAction) -> None:
    for shown in filter(None, [reply.get("action"), *reply.get("actions", []), *reply.get("next_actions", [])]):
        if shown["status"] == "running" and fault.command in (None, shown["command"]):
            project.actions.by_id[shown["id"]].error = ApiError(fault.code, "injected fault")
            return


def _response(request: web.Request, status: int, reply: Json | None, token: Token | None) -> web.Response:
    if status == NO_REPLY:
        return wire.dropped(request)
    headers = {"X-Correlation-Id": secrets.token_hex(8), **(token.project.budget.headers() if token else {})}
    if reply is None:
        return web.Response(status=status, headers=headers)
    if "meta" in reply:
        pagination = reply["meta"]["pagination"]
        pages = {"prev": pagination["previous_page"], "next": pagination["next_page"], "last": pagination["last_page"]}
        links = [f'<{request.url.update_query(page=page)}>; rel="{name}"' for name, page in pages.items() if page]
        headers["Link"] = ", ".join(links)
    return web.json_response(reply, status=status, headers=headers)


def _no_such_endpoint(_: Call) -> Json:
    raise ApiError("not_found", "the sandbox has no such endpoint")
