"""A question, taken apart: its clauses, their terms and vectors, and the kinds of file that it asks about."""

import math
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from gyrus_retrieve.ranking.bug_reports import BugReport
from gyrus_shared.embedders.model import QuestionEmbedder, Vectors
from gyrus_shared.search.terms import FUNCTION_WORDS, terms_of
from gyrus_shared.source.roles import Role

MAX_CLAUSES = 6  # with more it is a pasted text, not a list of questions
MAX_TERMS = 300
MAX_NAMES = 50
IN_TITLE, IN_CODE = 3, 0.5  # what a word counts for in those parts of a report, against once in its prose
REPORTED_ROLE = 0.5  # the most that a title says for a role: a report on running tests is seldom fixed in one

_CLAUSE_END = re.compile(
    r"[.?!;:]\s+|[。？！；，]|,\s+(?:and|but)\s|,\s+(?:or\s)?(?=(?:how|what|when|where|why|which|who)\b)", re.IGNORECASE
)
_NAME = re.compile(r"`([\w./-]+)(?:\(\))?`|(?<![\w./-])([\w./-]*\w)(\(\))?")
_LOOKS_LIKE_CODE = re.compile(r"_|[a-z][A-Z]|\w\.\w")

# For each role, the words that name it and sentences that describe it.
_ROLES = {
    Role.BUILD: (
        "built compile makefile ci packaging",  # "build" is as often what the code does
        "how the project is built, compiled, packaged and released",
        "continuous integration, container image, dependencies and installation",
    ),
    Role.TEST: ("tests", "which tests cover this, unit test cases"),
    Role.DOCS: ("docs documentation manual readme guide", "what the documentation, manual or guide says"),
    Role.EXAMPLE: ("example demo", "show an example or sample program"),
    Role.CHANGELOG: ("changelog", "what the release notes or changelog say about a version"),
    Role.TRANSLATION: ("translation localization localisation", "translations into other languages"),
}
_DESCRIPTIONS = {text: role for role, (_, *texts) in _ROLES.items() for text in texts}
UNRELATED, SURELY_ABOUT = 0.2, 0.45  # cosines between a question and a role's description
SHORT_QUESTION = 6  # subject words; among more, one that names a role may be an aside


@dataclass(frozen=True)
class Part:
    """The whole question, one clause, or the title of a report."""

    terms: list[int]
    subject: list[int]  # the terms that are no function words
    emphasis: dict[int, float]  # of the terms that count for more or less than 1


@dataclass(frozen=True)
class Query:
    text: str
    parts: list[Part]  # the whole question first
    vectors: Vectors | None  # a row for each part
    legible: bool  # the embedding model knows its words
    names: list[str]  # the identifiers and paths that it spells out
    roles: dict[Role, float]  # up to 1 for naming the role, and up to 1 more for meaning it
    report: BugReport | None = None  # its parts are then the whole and the title

    @classmethod
    def of(cls, question: str, embedder: QuestionEmbedder | None) -> "Query":
        if report := BugReport.of(question):
            return cls.of_report(report, embedder)
        clauses = [clause for clause in _CLAUSE_END.split(question) if set(terms_of(clause)) - FUNCTION_WORDS]
        texts = [question, *(clauses if 1 < len(clauses) <= MAX_CLAUSES else ())]
        parts = [_part(text) for text in texts]
        if embedder is None:
            return cls(question, parts, None, False, _names(question), _roles(parts[0], None))
        vectors, descriptions = np.split(embedder.embed_questions([*texts, *_DESCRIPTIONS]), [len(texts)])
        roles = _roles(parts[0], descriptions @ vectors[0])
        return cls(question, parts, vectors, embedder.can_read(question), _names(question), roles)

    @classmethod
    def of_report(cls, report: BugReport, embedder: QuestionEmbedder | None) -> "Query":
        text, parts = f"{report.title}\n{report.prose}\n{report.code}", [_whole_of(report), _part(report.title)]
        roles = {role: min(REPORTED_ROLE, signs) for role, signs in _roles(parts[1], None).items()}
        vectors = embedder.embed_questions([text, report.title]) if embedder else None
        return cls(report.text, parts, vectors, bool(embedder and embedder.can_read(text)), _names(text), roles, report)


def _whole_of(report: BugReport) -> Part:
    """A report returns to its subject, so a term counts for more the more often it comes."""
    counts: dict[int, float] = {}
    for text, share in ((report.title, IN_TITLE), (report.prose, 1), (report.code, IN_CODE)):
        for term, count in Counter(terms_of(text)).items():
            counts[term] = counts.get(term, 0) + share * count
    terms = [term for term in counts if term not in FUNCTION_WORDS][:MAX_TERMS]
    return Part(terms, terms, {term: math.log2(1 + counts[term]) ** 1.5 for term in terms})


def _part(text: str) -> Part:
    terms = list(dict.fromkeys(terms_of(text)))[:MAX_TERMS]
    return Part(terms, [term for term in terms if term not in FUNCTION_WORDS] or terms, {})


def _names(question: str) -> list[str]:
    spelled = (
        quoted or bare
        for quoted, bare, call in _NAME.findall(question)
        if quoted or call or _LOOKS_LIKE_CODE.search(bare)
    )
    return list(dict.fromkeys(spelled))[:MAX_NAMES]


def _roles(question: Part, to_descriptions: Vectors | None) -> dict[Role, float]:
    named = {role: _names_role(question, words) for role, (words, *_) in _ROLES.items()}
    if to_descriptions is None:
        return {role: 2 * degree for role, degree in named.items()}
    cosines = {role: to_descriptions[[each == role for each in _DESCRIPTIONS.values()]].max() for role in _ROLES}
    return {role: named[role] + float(np.interp(cosines[role], (UNRELATED, SURELY_ABOUT), (0, 1))) for role in _ROLES}


def _names_role(question: Part, words: str) -> float:
    return (
        0.0
        if set(terms_of(words)).isdisjoint(question.subject)
        else min(1, SHORT_QUESTION / len(question.subject)) ** 2
    )
