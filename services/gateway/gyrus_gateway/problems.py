"""Every error leaves as `{detail}`, with one readable sentence in it."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from gyrus_shared.errors import GyrusError, OverQuota
from gyrus_shared.validation import explain

QUOTA_RETRY_SECONDS = 3600


class Problem(BaseModel):
    detail: str


def problem(status: int, detail: str, retry_after: int | None = None) -> JSONResponse:
    if status == OverQuota.status:
        status, retry_after = 429, QUOTA_RETRY_SECONDS
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if retry_after:
        headers["Retry-After"] = str(retry_after)
    printable = detail.encode(errors="replace").decode()  # it may quote the request
    return JSONResponse({"detail": printable}, status, headers)


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(GyrusError)
    async def known(_request: Request, error: GyrusError) -> JSONResponse:
        return problem(error.status, str(error), error.retry_after)

    @app.exception_handler(RequestValidationError)
    async def invalid(_request: Request, error: RequestValidationError) -> JSONResponse:
        return problem(422, " ".join(map(_sentence, error.errors()[:5])))


def _sentence(error: Mapping[str, Any]) -> str:
    if error["type"] == "json_invalid":
        return f"The body is not valid JSON: {error['ctx']['error']}."
    if not (place := error["loc"][1:]):
        return "The body must be a JSON object, sent with Content-Type: application/json."
    return explain(error, place)
