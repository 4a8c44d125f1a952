"""Repositories, their jobs, and what indexing would make of them."""

import typer

from gyrus_cli.render.progress import STAGE_NAMES, ago, amount
from gyrus_cli.render.text import count, dollars, styled
from gyrus_shared.rest import Json

EXAMPLES_SHOWN = 3
_SETBACKS = {"failed": "failed", "cancelled": "stopped"}
_NOT_FOLLOWED = {"missing": "its forge no longer lists it", "excluded": "its organisation now excludes it"}
_TREATMENTS = {"symbols": "Split by symbol", "whole": "Stored whole", "skipped": "Skipped"}


def show_indexed(repo: Json) -> None:
    tip = f"{repo['default_branch'] or 'HEAD'} at {repo['commit'][:12]}" if repo["commit"] else "not searchable yet"
    typer.echo(f"{styled(repo['name'], bold=True)}: {count(repo['commits'], 'commit')}, {styled(tip)}")
    facts = [
        f"from {repo['source']}",
        repo["local_only"] and "local only",
        repo["upstream"] == "archived" and "archived",
        repo["pool"] != "default" and f"in pool {repo['pool']}",
        repo["checked_at"] and f"checked {ago(repo['checked_at'])}",
    ]
    typer.echo(styled(f"  {', '.join(filter(None, facts))}", dim=True))
    for trouble in problems_of(repo):
        typer.echo(styled(f"  {trouble}", fg="red"))
    for job in repo["jobs"]:
        if job["state"] in ("queued", "running"):
            typer.echo(styled(f"  in the background: {STAGE_NAMES[job['stage']]}, {amount(job)}"))


def problems_of(repo: Json) -> list[str]:
    """Why its index is, or may become, out of date."""
    found = [
        f"{STAGE_NAMES[job['stage']]} {_SETBACKS.get(job['state'], 'will be tried again')}: {job['error']}"
        for job in repo["jobs"]
        if job["error"]
    ]
    if repo["upstream"] in _NOT_FOLLOWED:
        command = "gyrus org sync --prune" if repo["organisation"] else "gyrus remove"
        return [f"{_NOT_FOLLOWED[repo['upstream']]}, so it is not kept up to date. `{command}` deletes it."]
    return found or ([f"the last check for new commits failed: {repo['check_error']}"] if repo["check_error"] else [])


def show_jobs(reply: Json) -> None:
    jobs = [(repo["name"], job) for repo in reply["repos"] for job in repo["jobs"] if job["state"] != "done"]
    width = max((len(name) for name, _ in jobs), default=0)
    for name, job in jobs:
        details = "  ".join(filter(None, (job["total"] and amount(job), job["error"])))
        typer.echo(styled(f"{name:<{width}}  {job['stage']:<11}  {job['state']:<9}  {details}".rstrip()))
    if not jobs:
        typer.echo("Every job is done.")


def show_plan(plan: Json) -> None:
    typer.echo(
        f"{styled(plan['name'], bold=True)}: would index {count(plan['new_commits'], 'new commit')}"
        f" of {plan['commits']:,}; {count(plan['files'], 'file')} at {plan['commit'][:12]}"
    )
    if embedding := plan["embedding"]:
        _show_embedding(embedding)


def show_estimates(plans: list[Json]) -> None:
    for plan in plans:
        typer.echo(styled(plan["name"], bold=True))
        _show_embedding(plan["embedding"])
    costs = [plan["embedding"]["cost"] for plan in plans]
    tokens = count(sum(plan["embedding"]["tokens"] for plan in plans), "token")
    typer.echo(f"In all: about {tokens}, {_cost(None if None in costs else sum(costs))}")


def _cost(cost: float | None) -> str:
    return "at an unknown price" if cost is None else f"about {dollars(cost)}"


def _show_embedding(plan: Json) -> None:
    local, tokens = plan["provider"] == "local", f"about {count(plan['tokens'], 'token')}"
    passages = f"{'about ' if plan['sampled'] else ''}{count(plan['passages'], 'passage')}"
    if local:
        typer.echo(styled(f"  would embed {passages} at the tip with {plan['model']}, locally: {tokens}, $0.00"))
        typer.echo(styled("  Deleted symbols follow in the background, and are not counted.", dim=True))
        return
    at_tip, model = f"{plan['tip_passages']:,} at the tip", f"{plan['model']} at {plan['provider']}"
    typer.echo(styled(f"  would embed {passages} ({at_tip}) with {model}: {tokens}, {_cost(plan['cost'])}"))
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
    if coverage["roles"]:
        typer.echo(f"\n{styled('By role', bold=True)}")
    for group in coverage["roles"]:
        more = ", …" if group["files"] > EXAMPLES_SHOWN else ""
        typer.echo(f"{group['files']:>8,} {group['bytes'] / 1000:>9,.0f} kB  {group['role']}")
        typer.echo(styled(f"{'':>23}{', '.join(group['examples'][:EXAMPLES_SHOWN])}{more}", dim=True))
