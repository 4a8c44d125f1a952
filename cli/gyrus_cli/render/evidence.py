"""Evidence, grouped by file: files by their best excerpt, and a file's excerpts by line. Then the rest."""

from collections import defaultdict
from itertools import groupby

import typer

from gyrus_cli.render.code import show_code
from gyrus_cli.render.columns import show_columns
from gyrus_cli.render.notes import SHORT_ID, show_disputes, show_indented
from gyrus_cli.render.text import count, dollars, styled
from gyrus_shared.excerpt_notes import about_excerpt
from gyrus_shared.rest import Json
from gyrus_shared.tools.outline import outline

_STAGES = ("load", "embed", "rank", "pool", "judge", "follow", "pack", "history")
_DIFF_COLOURS = {"+": "green", "-": "red"}


def show_evidence(reply: Json) -> None:
    def place(found: Json, name: str) -> str:
        return name if reply["commit"] else f"{found['repo']}: {name}"

    if reply.get("folders"):
        rows = ((f"{each['path']}/", each["files"], f"{each['lines']:,}", each["role"]) for each in reply["folders"])
        show_columns(("Folder", "Files", "Lines", "Holds"), rows)
        typer.echo()

    by_file = defaultdict(list)
    for number, excerpt in enumerate(reply["evidence"], 1):
        by_file[place(excerpt, excerpt["file"])].append((number, excerpt))
    for path, excerpts in by_file.items():
        typer.echo(styled(path, fg="magenta", bold=True))
        for number, excerpt in sorted(excerpts, key=lambda numbered: numbered[1]["line"]):
            _show_excerpt(number, excerpt)

    if reply.get("notes"):
        typer.echo(styled("Notes", bold=True))
        for note in reply["notes"]:
            code = note["symbol"] or note["file"]
            show_note(place(note, code) if code else note["repo"], note)
    if reply["commits"]:
        typer.echo(styled("Commits", bold=True))
        for commit in reply["commits"]:
            _show_commit(place(commit, commit["commit"][:12]), commit)
    _show_leads(reply)

    size = sum(len(excerpt["code"]) for excerpt in reply["evidence"])
    summary = f"{count(len(reply['evidence']), 'excerpt')} from {count(len(by_file), 'file')}, {size:,} characters"
    commits = ", ".join(f"{repo} {commit[:12]}" for repo, commit in reply["commit_by_repo"].items())
    at = reply["commit"][:12] if reply["commit"] else commits
    typer.echo(styled(f"{summary}, at {at}, in {_effort(reply['metrics'])}", dim=True))


def show_read(reply: Json) -> None:
    for path, excerpts in groupby(enumerate(reply["evidence"], 1), lambda numbered: numbered[1]["file"]):
        typer.echo(styled(path, fg="magenta", bold=True))
        for number, excerpt in excerpts:
            _show_excerpt(number, excerpt)
    _show_leads(reply)


def _show_leads(reply: Json) -> None:
    if reply["leads"]:
        typer.echo(styled("Did not fit", bold=True) + styled("  `gyrus read PATH:NAME ...` shows them", dim=True))
        for line in outline(reply["leads"], with_repos=not reply["commit"]):
            typer.echo(styled(f"  {line.removeprefix('- ')}"))
        typer.echo()


def judging(metrics: Json) -> str:
    rounds, hits = count(int(metrics["judge_rounds"]), "round"), count(int(metrics["judge_cache_hits"]), "cache hit")
    return f"{rounds} of the judge, {hits}"


def _effort(metrics: Json) -> str:
    total = f"{metrics['total_secs']:.2f} s"
    if not metrics["judge_rounds"]:
        return total
    times = ", ".join(f"{name} {secs:.2f}" for name in _STAGES if (secs := metrics.get(f"{name}_secs", 0)) >= 0.005)
    cost = dollars(metrics["judge_cost"]) if "judge_cost" in metrics else "cost unknown"
    spent = f"{count(int(metrics['judge_calls']), 'call')}, {count(int(metrics['judge_tokens']), 'token')}, {cost}"
    return f"{total} ({times}); {judging(metrics)}, {spent}"


def _show_excerpt(number: int, excerpt: Json) -> None:
    title = styled(f"[{number}] {excerpt['symbol']}".rstrip(), bold=True)
    lines = styled(f"lines {excerpt['line']}-{excerpt['end_line']}, {about_excerpt(excerpt)}", dim=True)
    typer.echo(f"{title}  {lines}")
    show_code(excerpt["file"], excerpt["code"], excerpt["line"])
    typer.echo()


def show_note(code: str, note: Json) -> None:
    about = styled(f"{note['date']}, {note['author']},", dim=True)
    how = styled(note["how"], fg="red") if note["stale"] else styled(note["how"], dim=True)
    heading = [styled(note["id"][:SHORT_ID], fg="yellow"), code and styled(code, bold=True), f"{about} {how}"]
    typer.echo("  ".join(filter(None, heading)))
    show_indented(note["text"])
    show_disputes(note)
    typer.echo()


def _show_commit(name: str, commit: Json) -> None:
    about = styled(f"{commit['date'][:10]}, {commit['author']}, {commit['how']}", dim=True)
    typer.echo(f"{styled(name, fg='yellow')}  {about}")
    for line in commit["message"].strip().split("\n"):
        typer.echo(styled(f"    {line}".rstrip()))
    if commit["diff"]:
        typer.echo(styled(f"    {commit['file']}  {commit['symbol'] or ''}".rstrip(), fg="magenta"))
        for line in commit["diff"].rstrip("\n").split("\n"):
            typer.echo(styled(f"    {line}".rstrip(), fg=_DIFF_COLOURS.get(line[:1])))
    typer.echo()
