"""Serves the one document that every page starts from, and the files that it loads."""

import functools
import gzip
import hashlib
from pathlib import Path
from string import Template
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import PlainTextResponse
from starlette.exceptions import HTTPException

from gyrus_gateway.web.origins import check_host
from gyrus_shared.errors import Forbidden, NotFound

STATIC = Path(__file__).with_name("static")

# static/main.js says which page each one is.
PATHS = (
    *("/", "/sign-in", "/ask", "/search", "/source", "/symbol", "/commit", "/timeline", "/changes"),
    *("/code", "/answers/{answer}", "/reports", "/reports/{report}"),
    *("/repos", "/repos/{repo}", "/organisations/{organisation}", "/settings/{section}"),
    *("/memory", "/memory/{section}", "/memory/notes/{note}"),
    *("/sign-in/callback", "/sign-in/link", "/consent", "/device"),
)

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_GUARDS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

router = APIRouter(include_in_schema=False)


class Bundle(NamedTuple):
    version: str  # a hash of the files, and part of their URLs: so they are cached for good, and releases never mix
    files: dict[str, bytes]
    document: str


@functools.cache
def bundle() -> Bundle:
    paths = sorted(path for path in STATIC.rglob("*") if path.suffix in _MEDIA_TYPES)
    files = {path.relative_to(STATIC).as_posix(): path.read_bytes() for path in paths}
    version = hashlib.sha256(repr(files).encode()).hexdigest()[:12]
    root = f"/static/{version}"
    # Named up front, the modules load side by side rather than as each import is found.
    modules = (name for name in files if name.endswith(".js") and name != "theme.js")
    links = [f'<link rel="modulepreload" href="{root}/{name}">' for name in modules]
    template = Template((STATIC / "index.html").read_text(encoding="utf-8"))
    return Bundle(version, files, template.substitute(root=root, modules="\n".join(links)))


def page(request: Request) -> Response:
    return _document(request, 200)


def _document(request: Request, status: int) -> Response:
    try:
        check_host(request.headers)
    except Forbidden as refusal:
        return PlainTextResponse(str(refusal), refusal.status, _GUARDS)  # a person reads this one
    return Response(bundle().document, status, _GUARDS | {"Cache-Control": "no-cache"}, "text/html")


async def missing(request: Request, error: HTTPException) -> Response:
    """Someone who mistypes an address gets the app, which says so. A program gets `{detail}`."""
    if request.headers.get("sec-fetch-dest") != "document" or request.url.path.startswith("/api/"):
        return await http_exception_handler(request, error)
    return _document(request, 404)


for _path in PATHS:
    router.add_api_route(_path, page, methods=["GET", "HEAD"])


@router.get("/static/{version}/{name:path}")
async def static_file(version: str, name: str, request: Request) -> Response:
    check_host(request.headers)
    if version != bundle().version or name not in bundle().files:
        raise NotFound("This release has no such file. Reload the page.")
    headers = _GUARDS | {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    content = bundle().files[name]
    if "gzip" in request.headers.get("accept-encoding", ""):
        content, headers = _compressed(name), headers | {"Content-Encoding": "gzip"}
    return Response(content, media_type=_MEDIA_TYPES[Path(name).suffix], headers=headers)


@functools.cache
def _compressed(name: str) -> bytes:
    return gzip.compress(bundle().files[name])
