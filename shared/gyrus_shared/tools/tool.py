"""What a tool is, and the arguments that most of them take."""

import inspect
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from gyrus_shared.errors import InvalidRequest
from gyrus_shared.messages.calls import Role, Storable
from gyrus_shared.rest import Json
from gyrus_shared.tools.context import ToolContext
from gyrus_shared.validation import explain

# Only what it takes to put an argument in a request is checked here. The routes hold the real limits.
Text = Annotated[str, Storable]
Short = Annotated[str, Field(max_length=1024), Storable]
Repo = Annotated[Short | None, Field(description="Default: the working directory's, or the only one.")]
Repos = Annotated[list[Short] | None, Field(description='Also search these, or ["*"].')]
At = Annotated[Short | None, Field(description="Hash, tag, branch or ISO date. Default: HEAD.")]
Offset = Annotated[int, Field(ge=0)]

_NOT_WORTH_TOKENS = ("title", "anyOf", "maxLength", "minimum")


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class AcrossArguments(Arguments):
    """Of a tool that takes `repo` and `repos`."""

    @model_validator(mode="before")
    @classmethod
    def _star_means_all(cls, given: Json) -> Json:
        """As it does in `retrieve`, which has no `repos`."""
        return given | {"repo": None, "repos": ["*"]} if given.get("repo") == "*" else given


@dataclass(frozen=True)
class Tool:
    """The function's name and docstring are the tool's, and its second parameter gives the schema."""

    function: Callable[[ToolContext, Any], Awaitable[str]]
    effect: Literal["reads", "adds", "removes"] = "reads"
    role: Role = "read"  # the least with which any call of it can work

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").split())

    @property
    def model(self) -> type[Arguments]:
        model: type[Arguments] = get_type_hints(self.function)["arguments"]
        return model

    @cached_property
    def schema(self) -> Json:
        """Plain types without unions: they cost fewer tokens, and some models' APIs take nothing else."""
        schema = self.model.model_json_schema()
        properties = {name: _plain(given) for name, given in schema["properties"].items()}
        return {"type": "object", "properties": properties, "required": schema.get("required", [])}

    def parse(self, given: Json) -> Arguments:
        schemas = self.schema["properties"]
        coerced = {name: _coerced(value, schemas.get(name, {}).get("type")) for name, value in given.items()}
        try:
            return self.model.model_validate({name: value for name, value in coerced.items() if value is not None})
        except ValidationError as error:
            problems = " ".join(map(explain, error.errors()[:5]))
            raise InvalidRequest(f"{problems} `{self.name}` takes {', '.join(self.model.model_fields)}.") from None


def _coerced(value: Any, json_type: str | None) -> Any:
    """Some clients send a list as a string, and models fill arguments that they have no use for. Those give None."""
    if json_type == "array" and isinstance(value, str):
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(value), list | str | None):
                value = parsed
        value = value if isinstance(value, list) else [value]
    if isinstance(value, list):
        value = [item for item in value if item not in (None, "")]
        if json_type != "array" and len(value) == 1:
            value = value[0]
    # A count of 0 is a filler. An amount of money is not, and neither is a pattern to search for.
    is_zero_count = json_type in ("integer", "array", None) and value in (0, "0")
    is_false_text = json_type == "string" and value is False
    return None if value in (None, "", [], {}) or is_zero_count or is_false_text else value


def _plain(schema: Json) -> Json:
    merged = schema.get("anyOf", [{}])[0] | schema
    if "items" in merged:
        merged["items"] = _plain(merged["items"])
    return {key: value for key, value in merged.items() if key not in _NOT_WORTH_TOKENS and value}
