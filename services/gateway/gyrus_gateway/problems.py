"""Every error leaves as `{detail}`, with one readable sentence in it."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from gyrus_shared.errors import GyrusError

_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    425: {"Retry-After": "2"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "5"},
}


class Problem(BaseModel):
    detail: str


def problem(status: int, detail: str) -> JSONResponse:
    printable = detail.encode(errors="replace").decode()  # it may quote the request
    return JSONResponse({"detail": printable}, status, _HEADERS.get(status))


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(GyrusError)
    async def known(_request: Request, error: GyrusError) -> JSONResponse:
        return problem(error.status, str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(_request: Request, error: RequestValidationError) -> JSONResponse:
        return problem(422, " ".join(map(_sentence, error.errors()[:5])))


def _sentence(error: Mapping[str, Any]) -> str:
    if error["type"] == "json_invalid":
        return f"The body is not valid JSON: {error['ctx']['error']}."
    field = ".".join(map(str, error["loc"][1:]))
    if not field:
        return "The body must be a JSON object, sent with Content-Type: application/json."
    if error["type"] == "value_error":
        return f"`{field}` {error['ctx']['error']}."
    return f"`{field}` is missing." if error["type"] == "missing" else f"`{field}`: {error['msg']}."
