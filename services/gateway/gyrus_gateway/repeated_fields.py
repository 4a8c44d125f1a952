"""Refuses a field that takes one value and was given several, of which parsing would keep only the last."""

import json
from contextlib import suppress
from typing import Any

from fastapi import Request

from gyrus_shared.errors import InvalidRequest


async def refuse_repeats(request: Request) -> None:
    query = request.query_params.multi_items()
    if len(query) > len(request.query_params):
        lists = _list_parameters(request)
        _single_valued([(name, value) for name, value in query if name not in lists])
    if body := await request.body():
        with suppress(ValueError):  # the route says what is wrong with a body that is not JSON
            json.loads(body, object_pairs_hook=_single_valued)


def _single_valued(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if fields.setdefault(name, value) != value:
            raise InvalidRequest(f"`{name[:100]}` takes one value here, and was given several.")
    return fields


def _list_parameters(request: Request) -> set[str]:
    path = request.scope["route"].path_format
    operations = request.app.openapi()["paths"].get(path if path.startswith("/api/") else f"/api{path}", {})
    return {
        parameter["name"]
        for parameter in operations.get(request.method.lower(), {}).get("parameters", ())
        if any(schema.get("type") == "array" for schema in parameter["schema"].get("anyOf", [parameter["schema"]]))
    }
