"""People, organisations and places as spaCy recognises them, where the `ner` extra and its model are installed."""

import functools
import importlib
import importlib.util
from collections.abc import Sequence
from typing import Any

from gyrus_memory.graph.entities import Mention
from gyrus_shared.messages.associations import Kind

MODEL = "en_core_web_sm"
KINDS: dict[str, Kind] = {"PERSON": "person", "ORG": "organisation", "GPE": "place", "LOC": "place"}


def recognise(texts: Sequence[str]) -> list[list[Mention]]:
    if (pipeline := _pipeline()) is None:
        return [[] for _ in texts]
    return [
        [Mention(span.start_char, span.end_char, span.text, KINDS[span.label_]) for span in spans]
        for spans in ([span for span in document.ents if span.label_ in KINDS] for document in pipeline.pipe(texts))
    ]


@functools.cache
def _pipeline() -> Any:
    if not all(map(importlib.util.find_spec, ("spacy", MODEL))):
        return None
    return importlib.import_module("spacy").load(MODEL, enable=["ner"])
