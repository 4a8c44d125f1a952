"""Finds the things that a note names."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from gyrus_memory.terms import GRAMMAR_WORDS
from gyrus_shared.messages.associations import Kind

MAX_NAME_CHARS = 120
MAX_NAME_WORDS = 4

# Only names that are no ordinary word. Others, such as Go and Rust, are found by their capital.
TECHNOLOGIES = frozenset(
    """airflow android ansible aws azure bazel bigquery cassandra celery clickhouse cloudflare cmake datadog django
    docker dynamodb elasticsearch etcd fastapi gcp git github gitlab golang gradle grafana graphql grpc haproxy ios java
    javascript jenkins jira jwt kafka kotlin kubernetes linux macos mariadb memcached mongodb mysql nginx nodejs npm
    numpy oauth openssl opensearch postgres prometheus protobuf pytest python pytorch rabbitmq redis s3 scala sqlalchemy
    sqlite sqs systemd terraform typescript webpack zookeeper""".split()  # noqa: SIM905
)
ALIASES = {"postgresql": "postgres", "k8s": "kubernetes", "node.js": "nodejs", "mongo": "mongodb"}

_TECHNOLOGY_NAMES = TECHNOLOGIES | ALIASES.keys()
_SAME_THING = "service|project|app|module|library"  # "the billing service" is "billing"; its database is not
PARTS = f"{_SAME_THING}|api|worker|queue|database|cluster|pipeline|gateway|team"
_CAPITAL = r"[A-ZÀ-ÖØ-ÞА-ЯΑ-Ω][^\W\d_]+"
_NOT_A_NAME = GRAMMAR_WORDS | {"new", "old", "same", "other", "whole", "each", "every", "any", "one", "all", "both"}

_WORD = re.compile(r"`[^`\s]{1,120}`|@?\w[\w./:@-]{0,118}\w(?:\(\))?|\w(?:\(\))?")
_TICKET = re.compile(r"[A-Z]{2,10}(?:-\d{2,7}){1,2}")
_FILE = re.compile(r"[\w./@-]*/[\w.-]+\.[a-z]\w{0,7}|[\w-]{2,}\.(?:[ch]|[ct]s|go|js|json|md|py|rs|sh|sql|toml|ya?ml)")
_IDENTIFIER = re.compile(r"[^\W_]_\w|[a-z][A-Z]|::|\(\)$|^`")
_COMPONENT = re.compile(rf"(?:^|\b[Tt]he |\b[Oo]ur |\b(?=[A-Z]))(\w[\w-]{{1,40}}[ -](?i:{PARTS}))\b")
_NAMES_A_PART = re.compile(PARTS).search
_PROPER = re.compile(rf"\b{_CAPITAL}(?:[ -]{_CAPITAL}){{0,{MAX_NAME_WORDS - 1}}}\b")
_STARTS_SENTENCE = re.compile(r"(?:^|[.!?:\n])\W*$")
_FOLLOWS_SUBJECT = re.compile(r": | (?:is|was|has|said|wrote|[a-z]{3,}ed)\b")
_AFFIXES = re.compile(rf"^(?:the|project) (?=.)|(?<=.) (?:{_SAME_THING})$")

Known = Mapping[str, tuple[str, Kind]]  # a way to write one of a repository's symbols, files or authors → its name


class Mention(NamedTuple):
    start: int
    end: int
    name: str
    kind: Kind

    @property
    def entity(self) -> str:
        return entity_id(self.name)


@functools.lru_cache(maxsize=20_000)
def entity_id(name: str) -> str:
    """The same for the usual ways of writing one name."""
    plain = _AFFIXES.sub("", " ".join(name.casefold().replace("-", " ").split()).strip("`@()"))
    return ALIASES.get(plain, plain)[:MAX_NAME_CHARS]


def possible_ids(query: str) -> set[str]:
    """Every run of a few words, as an id. Postgres knows which of them are entities."""
    words = [word.strip("./:") for word in re.findall(r"[\w./:@]+", query)]
    runs = (words[start : start + length] for start in range(len(words)) for length in range(1, MAX_NAME_WORDS + 1))
    return {entity_id(" ".join(run)) for run in runs if GRAMMAR_WORDS.isdisjoint(map(str.lower, (run[0], run[-1])))}


def mentions_in(text: str, known: Known, recognised: Iterable[Mention] = ()) -> list[Mention]:
    """In order, and never overlapping: the surer way of finding a name wins."""
    taken, found = bytearray(len(text)), []
    authors = (
        [Mention(*name.span(), *known[name[0]]) for name in _full_names(text) if name[0] in known] if known else []
    )
    for mention in (*authors, *_single_words(text, known), *_components(text), *recognised, *_proper_names(text)):
        if not any(taken[mention.start : mention.end]) and len(mention.name) <= MAX_NAME_CHARS and mention.entity:
            taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
            found.append(mention)
    return sorted(found)


def _full_names(text: str) -> Iterator[re.Match[str]]:
    return (found for found in _PROPER.finditer(text) if " " in found[0])


def _single_words(text: str, known: Known) -> Iterator[Mention]:
    for found in _WORD.finditer(text):
        word = found[0]
        if word.lower() in _TECHNOLOGY_NAMES:
            yield Mention(*found.span(), word, "technology")
        elif word.isdigit():  # a heading such as "Version 0.7" does not make every 7 a symbol
            continue
        elif not (word.isalpha() and word.islower()):  # a symbol named `run` is not what "run the tests" is about
            name = word.strip("`").removesuffix("()")
            if name in known and not (word.istitle() and word.isalpha() and _is_opening(text, found.start())):
                yield Mention(*found.span(), *known[name])
            elif kind := _kind_by_shape(word, name):
                yield Mention(*found.span(), name.lstrip("@"), kind)


def _kind_by_shape(word: str, name: str) -> Kind | None:
    if word.startswith("@"):
        return "person"
    if _TICKET.fullmatch(name):
        return "ticket"
    if _FILE.fullmatch(name):
        return "file"
    return "name" if _IDENTIFIER.search(word) and "://" not in word else None


def _components(text: str) -> Iterator[Mention]:
    for found in _COMPONENT.finditer(text) if _NAMES_A_PART(text.lower()) else ():
        if found[1].partition(" ")[0].lower() not in _NOT_A_NAME:
            yield Mention(
                *found.span(1), found[1], "organisation" if found[1].lower().endswith("team") else "component"
            )


def _proper_names(text: str) -> Iterator[Mention]:
    for found in _PROPER.finditer(text):
        start, name = found.start(), found[0]
        first, _, rest = name.partition(" ")
        if first.lower() in _NOT_A_NAME:
            start, name = start + len(first) + 1, rest
        elif _is_opening(text, start) and not _FOLLOWS_SUBJECT.match(text, found.end()):
            continue  # any word has a capital there
        if name:
            yield Mention(start, found.end(), name, "name")


def _is_opening(text: str, position: int) -> bool:
    return bool(_STARTS_SENTENCE.search(text[max(0, position - 6) : position]))
