"""The gateway service: the application, and the server that runs it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import uvicorn
from fastapi import APIRouter, Depends, FastAPI
from prometheus_client import REGISTRY

from gyrus_gateway.access import authenticate, authenticate_operator
from gyrus_gateway.dispatch import redis
from gyrus_gateway.http_protocol import BoundedHttpProtocol
from gyrus_gateway.identity.setup import identity_providers
from gyrus_gateway.mcp_endpoint import add_mcp
from gyrus_gateway.middleware import RequestMiddleware
from gyrus_gateway.pool_metrics import PoolMetrics
from gyrus_gateway.problems import Problem, explain_errors
from gyrus_gateway.repeated_fields import refuse_repeats
from gyrus_gateway.routes import (
    answers,
    ask,
    associations,
    consents,
    health,
    identities,
    keys,
    lookups,
    me,
    memories,
    oauth,
    operator,
    organisations,
    overlays,
    providers,
    questions,
    removal,
    reports,
    repos,
    rights,
    sign_in,
    usage,
    webhooks,
)
from gyrus_gateway.upkeep import running_upkeep
from gyrus_gateway.web import add_web_app
from gyrus_shared.observability import observe


def create_app() -> FastAPI:
    app = FastAPI(
        title="Gyrus",
        version=version("gyrus-server"),
        lifespan=_lifespan,
        docs_url=None,  # those pages load their scripts from a CDN
        redoc_url=None,
    )
    # The key is checked here, for whole routers, so that no route can forget to.
    api = APIRouter(prefix="/api", responses={"4XX": {"model": Problem}, "5XX": {"model": Problem}})
    for routes in (
        ask,
        answers,
        questions,
        lookups,
        overlays,
        repos,
        removal,
        organisations,
        reports,
        associations,
        memories,
        providers,
        usage,
        keys,
        identities,
        rights,
    ):
        api.include_router(routes.router, dependencies=[Depends(authenticate), Depends(refuse_repeats)])
    api.include_router(operator.router, dependencies=[Depends(authenticate_operator), Depends(refuse_repeats)])
    api.include_router(me.router)
    app.include_router(api)
    app.include_router(health.router)
    app.include_router(webhooks.router)
    identity_providers()  # a bad setting stops the start
    for routes in (sign_in, oauth, consents):
        app.include_router(routes.router)
    add_mcp(app)
    add_web_app(app)
    app.add_middleware(RequestMiddleware)
    explain_errors(app)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    client = redis()  # a bad URL stops the start
    async with running_upkeep():
        yield
    await client.aclose()


def serve(host: str, port: int) -> None:
    observe("gateway")
    REGISTRY.register(PoolMetrics())
    uvicorn.run(
        create_app(),
        host=host,
        port=port,
        http=BoundedHttpProtocol,
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=5,
    )
