"""The HTTP details that every cloud's gateway shares."""

import json
import time
from typing import Any

from aiohttp import web

from sandbox.journal import Exchange


def query(request: web.Request) -> dict[str, list[str]]:
    return {key: request.query.getall(key) for key in request.query}


def decoded(content: bytes) -> Any:
    try:
        return json.loads(content) if content else None
    except ValueError:
        return content.decode(errors="replace")


async def arrival(cloud: str, request: web.Request) -> Exchange:
    """The journal's entry for a request, still without its caller and its answer."""
    return {
        "cloud": cloud,
        "method": request.method,
        "path": request.path,
        "status": 0,
        "query": query(request),
        "body": decoded(await request.read()),
        "reply": None,
        "token": None,
        "time": time.time(),
    }


def dropped(request: web.Request) -> web.Response:
    """Closes the connection; the response is never sent."""
    if request.transport:
        request.transport.abort()
    return web.Response()
