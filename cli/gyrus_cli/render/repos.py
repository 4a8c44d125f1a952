"""Repositories, their jobs, and what indexing would make of them."""

import typer

from gyrus_cli.client import Json
from gyrus_cli.render.progress import STAGE_NAMES, amount
from gyrus_cli.render.text import count, dollars, styled

EXAMPLES_SHOWN = 3
_TREATMENTS = {"symbols": "Split by symbol", "whole": "Stored whole", "skipped": "Skipped"}


def show_indexed(repo: Json) -> None:
    tip = f"{repo['default_branch'] or 'HEAD'} at {repo['commit'][:12]}" if repo["commit"] else "not searchable yet"
    typer.echo(f"{styled(repo['name'], bold=True)}: {count(repo['commits'], 'commit')}, {styled(tip)}")
    typer.echo(styled(f"  from {repo['source']}{', local only' if repo['local_only'] else ''}", dim=True))
    for job in repo["jobs"]:
        if job["state"] == "failed":
            typer.echo(styled(f"  {STAGE_NAMES[job['stage']]} failed: {job['error']}", fg="red"))
        elif job["state"] != "done":
            typer.echo(styled(f"  in the background: {STAGE_NAMES[job['stage']]}, {amount(job)}"))


def show_plan(plan: Json) -> None:
    typer.echo(
        f"{styled(plan['name'], bold=True)}: would index {count(plan['new_commits'], 'new commit')}"
        f" of {plan['commits']:,}; {count(plan['files'], 'file')} at {plan['commit'][:12]}"
    )
    if embedding := plan["embedding"]:
        _show_embedding(embedding)


def _show_embedding(plan: Json) -> None:
    local, tokens = plan["provider"] == "local", f"about {count(plan['tokens'], 'token')}"
    passages = f"{'about ' if plan['sampled'] else ''}{count(plan['passages'], 'passage')}"
    if local:
        typer.echo(styled(f"  would embed {passages} at the tip with {plan['model']}, locally: {tokens}, $0.00"))
        typer.echo(styled("  Deleted symbols follow in the background, and are not counted.", dim=True))
        return
    cost = "at an unknown price" if plan["cost"] is None else f"about {dollars(plan['cost'])}"
    at_tip, model = f"{plan['tip_passages']:,} at the tip", f"{plan['model']} at {plan['provider']}"
    typer.echo(styled(f"  would embed {passages} ({at_tip}) with {model}: {tokens}, {cost}"))
    sample = ", and the history's passages from a sample of it" if plan["sampled"] else ""
    typer.echo(styled(f"  Tokens are estimated from the length of the text{sample}.", dim=True))


def show_coverage(coverage: Json) -> None:
    typer.echo(f"{count(coverage['files'], 'file')} at {coverage['commit'][:12]}")
    for treatment, title in _TREATMENTS.items():
        groups = [group for group in coverage["groups"] if group["treatment"] == treatment]
        if groups:
            typer.echo(f"\n{styled(title, bold=True)}")
        for group in groups:
            label = ", ".join(filter(None, (group["language"], group["reason"])))
            why = f": {group['explanation']}" if group["explanation"] else ""
            typer.echo(f"{group['files']:>8,} {group['bytes'] / 1000:>9,.0f} kB  {label}{why}")
            if group["reason"]:
                more = ", …" if group["files"] > EXAMPLES_SHOWN else ""
                typer.echo(styled(f"{'':>23}{', '.join(group['examples'][:EXAMPLES_SHOWN])}{more}", dim=True))
