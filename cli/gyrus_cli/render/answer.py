"""An answer: its words as they come, then what it cites, what failed the check, and what it took."""

import json
import sys
from collections.abc import Iterable

import typer

from gyrus_cli.render.evidence import judging, show_evidence
from gyrus_cli.render.text import count, dollars, printable, styled
from gyrus_shared.errors import Unavailable
from gyrus_shared.rest import Json
from gyrus_shared.symbol_lists import uncommitted

_ERASE_LINE = "\r\x1b[K"
_STAGES = {"waiting": "Waiting for the writer…", "retrying": "Trying the writer again…", "thinking": "Thinking…"}
_INCOMPLETE = {"cut_off": "it was cut off", "refused": "the model refused", "failed": "the writer failed"}


def follow_answer(events: Iterable[tuple[str, str]]) -> Json:
    """Prints the tokens, and returns the whole reply."""
    evidence: Json = {}
    written = False
    try:
        for name, data in events:
            event: Json = json.loads(data)
            if name == "answer":
                return event
            if name == "evidence":
                evidence = event
            elif not written:
                _show_stage(_STAGES.get(event.get("stage", ""), ""))
            if name == "token":
                written = True
                print(printable(event["text"].replace("\r", "")), end="", flush=True)
    finally:
        if written:
            print("\n", flush=True)
        else:
            _show_stage("")
    if evidence:
        show_evidence(evidence)
    raise Unavailable("The connection to the gateway broke, so the answer is incomplete and unchecked.")


def show_answered(reply: Json, *, with_evidence: bool) -> None:
    """What follows the streamed words. Where they are no complete answer, the evidence has to serve."""
    if reply["answer"]:
        if why := _INCOMPLETE.get(reply["outcome"]):
            typer.echo(styled(f"This answer is incomplete: {why}.", fg="red", bold=True) + "\n")
        _show_list("Sources", [_source(reply, each) for each in reply["citations"] if not each["problem"]])
        failed = sorted((c for c in reply["citations"] + reply["unverified"] if c["problem"]), key=lambda c: c["start"])
        _show_list("Unverified", [f"{each['text']}: {each['problem']}" for each in failed], colour="yellow")
    if with_evidence or reply["outcome"] != "complete":
        show_evidence(reply)
    if reply["writer"]:
        typer.echo(styled(_footer(reply), dim=True))


def _show_stage(text: str) -> None:
    if sys.stderr.isatty():
        print(_ERASE_LINE + text, end="", file=sys.stderr, flush=True)


def _show_list(title: str, lines: list[str], colour: str | None = None) -> None:
    if lines:
        typer.echo(styled(title, bold=True, fg=colour))
        for line in dict.fromkeys(lines):
            typer.echo(styled(f"  {line}", fg=colour))
        typer.echo()


def _source(reply: Json, citation: Json) -> str:
    number = citation["number"]
    if citation.get("note"):
        note = reply["notes"][number - 1]
        return f"[n{number}] note {note['id'][:8]}  {note['author']}, {note['date']}"
    if citation["commit"]:
        subject = reply["commits"][number - 1]["message"].partition("\n")[0]
        return f"[c{number}] {citation['commit'][:12]}  {subject}"
    repo = "" if reply["commit"] else f"{citation['repo']}: "
    place = f"{repo}{citation['file']}:{citation['line']}-{citation['end_line']}"
    excerpt = reply["evidence"][number - 1]
    return f"[{number}] {place}{uncommitted(excerpt)}  {excerpt['symbol']}".rstrip()


def _footer(reply: Json) -> str:
    metrics = reply["metrics"]
    stages = (name for name in ("retrieve", "judge", "writer", "check") if f"{name}_secs" in metrics)
    times = ", ".join(f"{name} {metrics[f'{name}_secs']:.2f} s" for name in stages)
    about = "about " if metrics.get("writer_tokens_estimated") else ""
    cost = about + dollars(metrics["cost"]) if {"judge_cost", "writer_cost"} <= metrics.keys() else "cost unknown"
    parts = [
        f"{metrics['total_secs']:.2f} s ({times})",
        f"{count(int(metrics['calls']), 'call')}, {about}{count(int(metrics['tokens']), 'token')}, {cost}",
    ]
    if metrics["judge_rounds"]:
        parts.append(judging(metrics))
    if speed := metrics.get("writer_tokens_per_sec"):
        parts.append(f"{reply['writer']} at {speed:,.0f} tokens/s")
    return "; ".join([f"At {reply['commit'][:12]}", *parts] if reply["commit"] else parts)
