"""The commit that last really changed each line, and who knows a file."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

from gyrus_retrieve.across.subjects import look_inwards, warn_if_submodule
from gyrus_retrieve.blame.code_owners import code_owners
from gyrus_retrieve.blame.tracing import Traced, Tracer
from gyrus_retrieve.blame.versions import UNCOMMITTED, FileAtCommit
from gyrus_retrieve.caches import WorkerCache
from gyrus_retrieve.context import Context, looking_at, page
from gyrus_retrieve.history.commits import authorship
from gyrus_retrieve.history.uncommitted import authorship_of
from gyrus_retrieve.lookups.subjects import follow, why_absent
from gyrus_shared.errors import BadInput, InvalidRequest, NotFound
from gyrus_shared.messages.blame import Blame, BlamedLines, BlameRequest, Owner
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import Authored, Subject
from gyrus_shared.source.documents import Document

IGNORED_REVISIONS = ".git-blame-ignore-revs"

_WITH_LINES = re.compile(r"(?P<path>.+):(?P<first>[0-9]{1,9})(?:[-,](?P<last>[0-9]{1,9}))?")
_LISTED_HASH = re.compile(r"(?m)^[ \t]*([0-9a-f]{40,64})\b")

_traces = WorkerCache[list[Traced]]("blame", 100_000, lambda traced: len(traced) + 1)


def blame(caller: Caller, request: BlameRequest) -> Blame:
    with looking_at(caller, request.repo, request.at, history=True) as top:
        context, (document, wanted) = look_inwards(top, request.name, partial(_subject, request=request))
        warn_if_submodule(context)
        traced = traced_lines(context, document, wanted)
        authored = _authorship(context, {each.version.commit for each in traced})
        named_owners = code_owners(context.files, document.path)
        if context.files.blob(IGNORED_REVISIONS) and not context.files.document(IGNORED_REVISIONS):
            context.warnings.append(f"{IGNORED_REVISIONS} is left out of the index, so no commit was passed over.")
        if unsure := sum(len(each.lines) for each in traced if not each.is_final):
            cause = context.where_cut(context.past()) or "Not all earlier versions of them are in the index."
            context.warnings.append(f"{unsure:,} of the lines may be older than the commit shown. {cause}")
    rows = [
        BlamedLines(
            **vars(authored[version.commit]),
            line=lines.start + 1,
            end_line=lines.stop,
            file=version.path,
            complete=is_final,
            uncommitted=version.commit == UNCOMMITTED,
        )
        for lines, version, is_final in traced
    ]
    return Blame(
        **context.reply(),
        file=document.path,
        lines=list(page(rows, request.offset, request.limit)),
        total=len(rows),
        owners=_owners(rows),
        code_owners=named_owners,
    )


def _subject(context: Context, name: str, request: BlameRequest) -> tuple[Document, range]:
    """The file, and which of its lines are meant, counted from 0."""
    first, last = request.line, request.end_line
    if not context.files.blob(name) and (parts := _WITH_LINES.fullmatch(name)):
        if first or last:
            raise InvalidRequest("Give the lines in `name`, or as `line` and `end_line`, but not both ways.")
        name, first, last = parts["path"], int(parts["first"]), int(parts["last"] or parts["first"])
    if (document := context.files.document(name)) is None:
        followed = follow(context, Subject(name=name))
        if not (site := followed.site):
            raise NotFound(why_absent(context, followed))
        document = site.source.document
        if not followed.is_file and first is last is None:
            first, last = site.line, site.end_line
    count = document.starts[-1] - 1
    if first is last is None:
        return document, range(count)
    first = 1 if first is None else first
    last = first if last is None else last
    if not 1 <= first <= last:
        raise BadInput(f"Lines count from 1, and a range must not end before it starts: {first}-{last}.")
    if first > count:
        raise NotFound(f"{document.path} has {count:,} lines at {context.where}.")
    return document, range(first - 1, min(last, count))


def traced_lines(context: Context, document: Document, wanted: range) -> list[Traced]:
    key = context.ancestry.key_for(context.revision, document.path, wanted)
    if (known := _traces.get(key)) is not None:
        return known
    commit = UNCOMMITTED if context.is_uncommitted(document.path) else context.ancestry.numbers[context.commit]
    start = FileAtCommit(commit, document.path, document.blob)
    tracer = Tracer(context, wanted, _ignored(context))
    traced = _joined(tracer.trace(start, document.text.split("\n")[:-1]))
    if tracer.gave_up:
        context.warnings.append("The history of these lines is too large to follow to its end. Ask for fewer.")
        return traced
    return _traces.put(key, traced)


def _authorship(context: Context, numbers: set[int]) -> dict[int, Authored]:
    hashes = {number: context.ancestry.hashes[number] for number in numbers - {UNCOMMITTED}}
    by_hash = authorship(context.db, context.repo, hashes.values())
    found = {number: by_hash[commit] for number, commit in hashes.items()}
    return found | {UNCOMMITTED: authorship_of(context.overlay)} if context.overlay else found


def _ignored(context: Context) -> set[int]:
    listed, numbers = context.files.document(IGNORED_REVISIONS), context.ancestry.numbers
    return {numbers[each] for each in _LISTED_HASH.findall(listed.text.lower() if listed else "") if each in numbers}


def _joined(traced: Sequence[Traced]) -> list[Traced]:
    joined: list[Traced] = []
    for each in traced:
        if joined and joined[-1][1:] == each[1:]:
            joined[-1] = each._replace(lines=range(joined[-1].lines.start, each.lines.stop))
        else:
            joined.append(each)
    return joined


def _owners(rows: Sequence[BlamedLines]) -> list[Owner]:
    """Lines that may be older than their commit say nothing of its author, and uncommitted ones have none."""
    lines, latest = Counter[str](), dict[str, str]()
    for row in (row for row in rows if row.complete and not row.uncommitted):
        lines[row.author] += row.end_line - row.line + 1
        latest[row.author] = max(row.date, latest.get(row.author, ""))
    return [Owner(author=author, lines=count, date=latest[author]) for author, count in lines.most_common()]
