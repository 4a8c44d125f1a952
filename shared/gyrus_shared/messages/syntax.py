"""Asks ingest, the one service that runs grammars, whether texts parse."""

from pydantic import BaseModel, Field

from gyrus_shared.messages.calls import Call, InRepo

MAX_SNIPPETS = 200
MAX_SNIPPET_CHARS = 400_000


class Snippet(BaseModel, frozen=True):
    language: str  # a key of LANGUAGES
    text: str = Field(max_length=MAX_SNIPPET_CHARS)


class SyntaxRequest(InRepo):
    snippets: list[Snippet] = Field(max_length=MAX_SNIPPETS)


class SyntaxReply(BaseModel):
    # For each snippet, the lines (from 1) on which errors start. Null where its grammar crashed or did not finish.
    errors: list[list[int] | None]


CHECK_SYNTAX = Call("ingest.check_syntax", SyntaxRequest, SyntaxReply)
