"""The web app: static pages that call the same routes as any client, with a session in place of a key."""

from fastapi import FastAPI

from gyrus_gateway.web import pages, sign_in
from gyrus_shared.public_origins import public_origins


def add_web_app(app: FastAPI) -> None:
    public_origins()  # a bad setting stops the start
    for router in (sign_in.links, sign_in.browsers, pages.router):
        app.include_router(router)
    app.exception_handler(404)(pages.missing)
    app.add_middleware(sign_in.SessionMiddleware)
