"""Says in plain words why pydantic refused a value."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import WrapValidator
from pydantic_core import ValidationError

Problem = Mapping[str, Any]  # one of ValidationError.errors()

# By pydantic's type of error. The names in braces come from the error's context.
_RULES = {
    "missing": "is missing",
    "extra_forbidden": "is not a field that this takes",
    "value_error": "{error}",
    "string_too_long": "is too long: it may have at most {max_length} characters",
    "string_too_short": "is too short: it needs {min_length} or more characters",
    "too_long": "is too long a list: it may have at most {max_length} items",
    "too_short": "is too short a list: it needs at least {min_length}",
    "string_pattern_mismatch": "is not in the form that it must have",
    "string_unicode": "is not valid Unicode",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
    "literal_error": "must be {expected}",
    "enum": "must be {expected}",
    "string_type": "must be text",
    "list_type": "must be a list",
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), "must be an object"),
    **dict.fromkeys(("int_type", "int_parsing", "int_parsing_size", "int_from_float"), "must be a whole number"),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), "must be a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "must be true or false"),
}


def explain(problem: Problem, place: Sequence[str | int] | None = None) -> str:
    """One sentence. `place` is the path to the field, if that is not the problem's whole location."""
    if rule := _RULES.get(problem["type"]):
        reason = rule.format_map(problem.get("ctx", {}))
    else:
        reason = f"is not valid: {problem['msg']}"
    subject = _field(problem["loc"] if place is None else place)
    return f"{subject[0].upper()}{subject[1:]} {reason}."


def in_the_form(form: str) -> WrapValidator:
    """For a field with a pattern: an error then describes the form, which the pattern itself does not."""

    def validate(value: object, inner: Any) -> object:
        try:
            return inner(value)
        except ValidationError as error:
            if error.errors()[0]["type"] == "string_pattern_mismatch":
                raise ValueError(f"must be {form}") from None
            raise

    return WrapValidator(validate)


def _field(place: Sequence[str | int]) -> str:
    """Such as "item 2 of `tags` of item 1 of `memories`"."""
    parts = [f"item {part + 1}" if isinstance(part, int) else f"`{part}`" for part in place]
    return " of ".join(reversed(parts)) or "the value"
