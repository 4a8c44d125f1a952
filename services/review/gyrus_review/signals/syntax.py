"""Code that stops parsing. Ingest runs the grammars; here it is decided what to ask, and what the answers mean."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from gyrus_review.changes import ChangeKind
from gyrus_review.signals.edits import Edit, Row
from gyrus_review.signals.matches import FAINT, FAIR, GRAVE, NOTE, WEAK, Rule, RuleMatch
from gyrus_review.signals.probes import outside_conditionals, probes_in
from gyrus_review.signals.zones import SHIPPED, Zone
from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.syntax import CHECK_SYNTAX, MAX_SNIPPET_CHARS, MAX_SNIPPETS, Snippet, SyntaxRequest
from gyrus_shared.queueing.calling import call
from gyrus_shared.source.languages import LANGUAGES

CALL_CHARS = 2_000_000

UNCHECKED = Rule("syntax-unchecked", NOTE, "Ingest could not be asked, so it is unknown whether the code still parses.")
_TOO_LARGE = Rule("syntax-unchecked", NOTE, "The text is too large to parse, so it is unknown whether it still does.")
_PROBE = Rule(
    "broken-probe", GRAVE, "A feature probe does not parse, so the build will silently go without the feature."
)
_PROBE_BRANCH = Rule(
    "broken-probe", WEAK, "Part of a feature probe does not parse, which may be how it says no.", is_habitual=False
)
_PROBE_CHANGED = Rule(
    "probe-changed",
    FAINT,
    "A feature probe changes; if it fails, the build silently loses the feature.",
    is_habitual=False,
)
_BROKEN = Rule("stops-parsing", FAIR, "The file parsed before, and no longer does.", is_habitual=False)
_BROKEN_C = Rule(
    "stops-parsing",
    FAINT,
    "The function parsed before and no longer does, though a macro may be why.",
    is_habitual=False,
)
_HANGS = Rule("stops-parsing", FAIR, "The grammar crashes on the new text, or does not finish.", is_habitual=False)

Errors = Mapping[Snippet, list[int] | None]
Parse = Callable[[Iterable[Snippet]], Errors]


class SyntaxQuestion(NamedTuple):
    rule: Rule
    edit: Edit
    first_line: int
    new: Snippet
    old: tuple[Snippet, ...]  # what it replaces


class _Pair(NamedTuple):
    """A file or a function, before and after an edit."""

    rule: Rule
    first_line: int
    language: str
    old: str
    new: str

    @property
    def fits(self) -> bool:
        return max(len(self.old), len(self.new)) <= MAX_SNIPPET_CHARS


def questions_about(edits: Sequence[Edit]) -> list[SyntaxQuestion]:
    return [question for edit in filter(_may_break, edits) for question in _questions(edit)]


def too_large_to_ask(edits: Sequence[Edit]) -> list[RuleMatch]:
    edited = filter(_may_break, edits)
    return [RuleMatch(_TOO_LARGE, edit) for edit in edited if not all(pair.fits for pair in _pairs(edit))]


def errors_for(questions: Sequence[SyntaxQuestion], parse: Parse) -> Errors:
    """Nearly all new text parses, and then the old need not be."""
    errors = parse(question.new for question in questions)
    return {**errors, **parse(old for question in questions if errors[question.new] != [] for old in question.old)}


def parse_matches(questions: Sequence[SyntaxQuestion], errors: Errors) -> Iterator[RuleMatch]:
    for rule, edit, first_line, new, old in questions:
        if rule == _PROBE:
            yield RuleMatch(_PROBE_CHANGED, edit, _row_at(edit, first_line))
        if (lines := errors[new]) == [] or any(errors[snippet] is None for snippet in old):
            continue
        if lines is None:
            yield RuleMatch(_HANGS, edit)
        elif rule == _PROBE:
            certain = outside_conditionals(new.text, lines)
            tolerated = max((len(outside_conditionals(was.text, errors[was] or [])) for was in old), default=0)
            row = _row_at(edit, first_line + (certain or lines)[0] - 1)
            yield RuleMatch(_PROBE if len(certain) > tolerated else _PROBE_BRANCH, edit, row)
        elif not errors[old[0]]:  # a grammar that stumbled over the old text says nothing about the new
            yield RuleMatch(rule, edit, _row_at(edit, first_line + lines[0] - 1))


def ask_ingest(caller: Caller, repo: Repo, snippets: Iterable[Snippet]) -> Errors:
    errors: dict[Snippet, list[int] | None] = {}
    for batch in _batches(dict.fromkeys(snippets)):
        reply = call(CHECK_SYNTAX, caller, SyntaxRequest(repo=repo.name, snippets=batch))
        errors.update(zip(batch, reply.errors, strict=True))
    return errors


def _may_break(edit: Edit) -> bool:
    is_code = edit.zone in SHIPPED or edit.zone == Zone.CI
    return is_code and bool(edit.removed or any(row.code for row in edit.written))  # a space can break it


def _questions(edit: Edit) -> Iterator[SyntaxQuestion]:
    old, new = edit.file.old, edit.file.new
    if not (new and new.document):
        return
    after = probes_in(edit.name, new.language, new.text)
    if after:
        before = {p.text for v in (old, *edit.file.merged) if v for p in probes_in(edit.name, new.language, v.text)}
        replaced = tuple(Snippet(language="c", text=text) for text in sorted(before - {probe.text for probe in after}))
        for probe in after:
            if probe.text not in before:
                yield SyntaxQuestion(_PROBE, edit, probe.line, Snippet(language="c", text=probe.text), replaced)
    for pair in _pairs(edit):
        if pair.fits:
            was, now = (Snippet(language=pair.language, text=text) for text in (pair.old, pair.new))
            yield SyntaxQuestion(pair.rule, edit, pair.first_line, now, (was,))


def _pairs(edit: Edit) -> list[_Pair]:
    old, new = edit.file.old, edit.file.new
    if not (old and new and new.document and new.language and old.language == new.language):
        return []
    if new.language in ("c", "cpp"):  # macros confuse a grammar somewhere in most files, but in few functions
        functions = (c for c in edit.changes if c.kind == ChangeKind.UPDATED and c.symbol_kind == "function")
        return [_Pair(_BROKEN_C, c.start_line or 1, new.language, c.old_text, c.new_text) for c in functions]
    language = LANGUAGES[new.language]
    return [_Pair(_BROKEN, 1, new.language, old.text, new.text)] if language.grammar and language.checked else []


def _row_at(edit: Edit, line: int) -> Row | None:
    """The changed line nearest to it."""
    return min(edit.written, key=lambda row: abs(row.number - line), default=None)


def _batches(snippets: Iterable[Snippet]) -> Iterator[list[Snippet]]:
    batch: list[Snippet] = []
    chars = 0
    for snippet in snippets:
        batch.append(snippet)
        if (chars := chars + len(snippet.text)) > CALL_CHARS or len(batch) == MAX_SNIPPETS:
            yield batch
            batch, chars = [], 0
    if batch:
        yield batch
