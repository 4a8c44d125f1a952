"""The `remember`, `recall` and `forget` tools."""

from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from typing import Literal

from pydantic import Field

from gyrus_shared.errors import InvalidRequest, NotFound
from gyrus_shared.messages.notes import MAX_CONFLICTS
from gyrus_shared.overlay_terms import name_of_commit
from gyrus_shared.rest import Json, segment
from gyrus_shared.tools.context import CallTarget, ToolContext
from gyrus_shared.tools.page import TextPage, count, inline, place, quoted
from gyrus_shared.tools.tool import Arguments, Offset, Short, Text

ANCHORS_SHOWN = 4
NOTE_LINE_CHARS = 20_000  # a note is often one long line
STALE_ADVICE = "Check a stale note against the code, then call `remember` with `confirms` or `replaces`, or `forget`."
DISPUTE_ADVICE = "To settle that, call `remember` with `keeps`: one id replaces the other note, and both ids keep both."

_READERS = {"private": "you alone", "repository": "everyone who sees {repo}", "tenant": "the whole organisation"}
_STATES = {
    "current": "about {code}",
    "changed": "STALE: {code} has changed",
    "gone": "STALE: {code} is gone",
    "elsewhere": "about {code} as it is in another commit, not this one",
}


class Remember(Arguments):
    text: Text | None = Field(None, description="One fact that stands alone.")
    about: list[Short] = Field([], description="The symbols or files that it concerns.")
    visibility: Literal["private", "repository", "tenant"] | None = None
    replaces: Short | None = Field(None, description="The id of a note that this corrects.")
    confirms: Short | None = Field(None, description="Instead of `text`: the id of a stale note that still holds.")
    keeps: list[Short] = Field([], max_length=2, description="Alone: of two disputed notes, the ids that hold.")
    repo: Short | None = Field(None, description="Default: the working directory's; with none, all see the note.")
    scope: Short | None = None


async def remember(context: ToolContext, arguments: Remember) -> str:
    """Save what you learnt and the code does not say (a reason, a trap, a decision) for the team's agents. It comes
    back with that code in `retrieve`, marked stale once the code changes."""
    actions = list(filter(None, (arguments.text, arguments.confirms, arguments.keeps)))
    if len(actions) != 1 or (arguments.replaces and not arguments.text):
        raise InvalidRequest("Give `text`, with `replaces` to correct a note; or `confirms` alone; or `keeps` alone.")
    if arguments.keeps:
        return await _settle(context, *arguments.keeps)
    if old_id := arguments.confirms or arguments.replaces:
        return await _amend(context, arguments, f"/api/memories/{segment(old_id)}")
    # A note that was meant for one repository must not reach everyone because that one is not indexed.
    needs_repo = arguments.about or arguments.visibility in (None, "repository")
    target = await (
        context.target_for(arguments.repo, None) if needs_repo else _target_if_known(context, arguments.repo)
    )
    given = arguments.model_dump(include={"text", "about", "visibility", "scope"})
    note = await context.post("/api/memories", **target.fields, **given, source="mcp")
    return await _kept(context, target, note, "Saved")


async def _settle(context: ToolContext, note_id: str, other: str | None = None) -> str:
    note = await context.post(f"/api/memories/{segment(note_id)}/settle", keep="both" if other else "this", other=other)
    return f"Kept note {note['id']}, {f'and {inline(other)} too' if other else 'in place of any that disputed it'}."


async def _amend(context: ToolContext, arguments: Remember, path: str) -> str:
    old = await context.get(path)
    if arguments.visibility not in (None, old["visibility"]) or arguments.scope not in (None, old["scope"]):
        raise InvalidRequest("A correction keeps the note's visibility and scope. `forget` it, and save a new one.")
    target = await context.target_for(old["repo"], None) if old["repo"] else CallTarget(None, None)
    if arguments.confirms:
        return await _kept(context, target, await context.post(f"{path}/confirm", at=target.at), "Confirmed")
    note = await context.post(f"{path}/correct", at=target.at, text=arguments.text, about=arguments.about, source="mcp")
    return await _kept(context, target, note, f"Replaced {old['id']} with")


async def _kept(context: ToolContext, target: CallTarget, note: Json, done: str) -> str:
    page, readers = TextPage(), _READERS[note["visibility"]].format(repo=inline(note["repo"]))
    page.add(f"{done} note {note['id']}, for {readers}.", *_anchors(note))
    if not note["anchors"]:
        page.add("It is tied to no code, so it cannot go stale; `about` ties one.")
    conflicts = note.get("conflicts", [])
    for other in conflicts:
        page.add(f"It may {other['kind'].removesuffix('s')} note {other['id']}:", *quoted(other["text"], 3, 300))
    if conflicts:
        page.add(DISPUTE_ADVICE)
    files = (anchor["file"] for anchor in note["anchors"])
    return page.text(await context.warnings(target, note | {"commit": target.at}, files))


class Recall(Arguments):
    query: Text
    repo: Short | None = Field(None, description="Default: the working directory's, or all.")
    scope: Short | None = None
    limit: int = 10
    offset: Offset = 0


async def recall(context: ToolContext, arguments: Recall) -> str:
    """Search the team's notes: decisions, traps and reasons that others have saved."""
    target = await _target_if_known(context, arguments.repo)
    reply = await context.post("/api/memories/recall", **arguments.model_dump() | target.fields)
    notes, page = reply["memories"], TextPage()
    page.add(f"{count(len(notes), 'note')}, best first." if notes else "No note fits. `retrieve` searches the code.")
    shown = add_notes(page, notes, lambda note: [*_anchors(note), *_disputes(note)])
    if shown and (shown < len(notes) or shown == arguments.limit):
        page.lines.append(f"For more, call again with offset={arguments.offset + shown}.")
    for summary in reply["summaries"]:
        page.add(f"Summary of the archive for {summary['month']}:", *quoted(summary["text"], 20))
    return page.text(await context.warnings(target, reply | {"commit": target.at}))


class Forget(Arguments):
    id: Short


async def forget(context: ToolContext, arguments: Forget) -> str:
    """Archive a note that is wrong or of no more use, so that it is no longer offered."""
    note = await context.post(f"/api/memories/{segment(arguments.id)}/forget")
    return f"Archived note {note['id']}. It is no longer offered; a person can bring it back."


async def _target_if_known(context: ToolContext, repo: str | None) -> CallTarget:
    """Notes are worth having in a checkout that the server knows little or nothing of."""
    if repo := repo or await context.working_repo():
        with suppress(NotFound):
            return await context.target_for(repo, None)
    return CallTarget(repo, None)


def add_notes(page: TextPage, notes: list[Json], standing: Callable[[Json], list[str]]) -> int:
    """`standing` words what a note is about, and whether it still holds. Gives how many fitted."""

    def add(note: Json) -> bool:
        date = note.get("created_at") or note["date"]
        head = [f"- note {note['id']} by {inline(note['author'], 80)}, {date[:10]}", *standing(note)]
        whole, start = quoted(note["text"], None, NOTE_LINE_CHARS), quoted(note["text"], 3, 300)
        return page.add(*head, *whole) or page.add(*head, *start)

    shown = [*takewhile(add, notes)]
    if len(shown) < len(notes):
        page.lines.append(f"Cut: {count(len(notes) - len(shown), 'more note')}; `recall` finds them by topic.")
    if any(note["stale"] for note in shown):
        page.lines.append(STALE_ADVICE)
    if any(note.get("disputed_by") for note in shown):
        page.lines.append(DISPUTE_ADVICE)
    return len(shown)


def code_notes(page: TextPage, reply: Json) -> TextPage:
    """The notes that a reply about code brings."""
    if reply.get("notes"):
        page.add("", "The team's notes:")
        add_notes(page, reply["notes"], standing_of)
    return page


def standing_of(note: Json) -> list[str]:
    if not note["file"]:
        return _disputes(note)
    where, how = place(note["file"], None, note["symbol"]), inline(note["how"].removeprefix("stale: "))
    return [f"  {'STALE, on' if note['stale'] else 'on'} {where} ({how})", *_disputes(note)]


def _disputes(note: Json) -> list[str]:
    others = note.get("disputed_by", [])[:MAX_CONFLICTS]
    return [f"  DISPUTED: may contradict or repeat {', '.join(others)}"] if others else []


def _anchors(note: Json) -> list[str]:
    stale_first = sorted(note["anchors"], key=lambda anchor: anchor["state"] not in ("changed", "gone"))
    return [_anchor(anchor) for anchor in stale_first[:ANCHORS_SHOWN]]


def _anchor(anchor: Json) -> str:
    if not anchor["file"]:
        return "  about code that is not committed yet"
    line = "  " + _STATES[anchor["state"]].format(code=place(anchor["file"], None, anchor["symbol"]))
    return f"{line}, in {name_of_commit(change['commit'])}" if (change := anchor["changed_by"]) else line
