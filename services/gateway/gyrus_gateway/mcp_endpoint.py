"""MCP over Streamable HTTP, at /mcp."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI


def add_mcp(app: FastAPI) -> None:
    pass


@asynccontextmanager
async def running_mcp(app: FastAPI) -> AsyncIterator[None]:
    yield
