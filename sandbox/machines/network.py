"""Listening and relaying on a machine's loopback address."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, closing, suppress

from aiohttp import web

CHUNK = 65536


@asynccontextmanager
async def serving(routes: Iterable[web.RouteDef], address: str, port: int, tls: ssl.SSLContext) -> AsyncIterator[None]:
    application = web.Application()
    application.add_routes(routes)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.05, handler_cancellation=True)
    await runner.setup()
    try:
        await web.TCPSite(runner, address, port, ssl_context=tls).start()
        yield
    finally:
        await runner.cleanup()


async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while data := await reader.read(CHUNK):
            writer.write(data)
            await writer.drain()
