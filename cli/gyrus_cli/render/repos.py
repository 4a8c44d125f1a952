"""Repositories, their jobs, and what indexing would make of them."""

import typer

from gyrus_cli.client import Json
from gyrus_cli.render.progress import STAGE_NAMES, amount
from gyrus_cli.render.text import count, styled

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
