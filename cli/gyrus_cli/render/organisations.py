"""Organisations, credentials and webhooks."""

from collections import defaultdict

import typer

from gyrus_cli.render.progress import ago
from gyrus_cli.render.removal import show_notes_outcome
from gyrus_cli.render.repos import problems_of
from gyrus_cli.render.text import count, styled
from gyrus_shared.rest import Json

PATHS_SHOWN = 5
_STATES = {
    "queued": "waiting to be listed",
    "listing": "being listed",
    "rate_limited": "waiting for the forge's rate limit",
    "failed": "its last listing failed",
}


def show_organisations(page: Json) -> None:
    for organisation in page["organisations"]:
        _show_summary(organisation)
    if not page["organisations"]:
        typer.echo("There is no organisation yet. Add one with `gyrus org add URL`.")


def show_organisation(organisation: Json) -> None:
    _show_summary(organisation)
    rules = [f"{kind} {' '.join(organisation[kind])}" for kind in ("include", "exclude") if organisation[kind]]
    rules += [f"with {kind}" for kind in ("forks", "archived") if organisation[kind]]
    rules += ["no vectors"] * (not organisation["embed"]) + ["local only"] * organisation["local_only"]
    if rules:
        typer.echo(styled(f"  {', '.join(rules)}", dim=True))
    for repo in organisation.get("repos_in_trouble", ()):
        typer.echo(styled(f"  {repo['name']}: {' '.join(problems_of(repo))}", fg="red"))
    by_reason = defaultdict(list)
    for skipped in organisation.get("skipped_repos", ()):
        by_reason[skipped["reason"]].append(skipped["path"])
    for reason, paths in by_reason.items():
        more = f" and {len(paths) - PATHS_SHOWN:,} more" if len(paths) > PATHS_SHOWN else ""
        typer.echo(styled(f"  skipped {', '.join(paths[:PATHS_SHOWN])}{more}: {reason}"))
    if "deleted_repos" in organisation:
        typer.echo(styled(f"  deleted {', '.join(organisation['deleted_repos']) or 'nothing'}"))
        show_notes_outcome(organisation)


def _show_summary(organisation: Json) -> None:
    counts = organisation["repos"]
    parts = [f"{counts['searchable']:,} of {count(counts['total'], 'repo')} searchable"]
    kinds = ("indexing", "failed", "empty", "archived", "excluded", "missing")
    parts += [f"{counts[kind]:,} {kind}" for kind in kinds if counts[kind]]
    typer.echo(f"{styled(organisation['name'], bold=True)}: {', '.join(parts)}")
    token = "with a token" if organisation["has_token"] else "with no token"
    facts = [f"from {organisation['url']}", f"as the app {app}" if (app := organisation["app_id"]) else token]
    facts.append(_STATES.get(organisation["state"]) or f"listed {ago(organisation['listed_at'])}")
    if organisation["webhook_path"]:
        delivered = organisation["webhook_delivered_at"]
        facts.append(f"last webhook {ago(delivered)}" if delivered else "its webhook has had no delivery")
    typer.echo(styled(f"  {', '.join(facts)}", dim=True))
    if organisation["error"]:
        typer.echo(styled(f"  {organisation['error']}", fg="red"))


def show_credentials(page: Json) -> None:
    for each in page["credentials"]:
        typer.echo(styled(f"{each['id']:>4}  {each['url']}  as {each['username']}, stored {ago(each['created_at'])}"))
    if not page["credentials"]:
        typer.echo("No token is stored, but for those of organisations. `gyrus credentials set HOST` stores one.")


def show_webhook(webhook: Json) -> None:
    typer.echo(styled(f"URL:    {webhook['url']}"))
    typer.echo(styled(f"Secret: {webhook['secret'] or 'the one that you gave'}"))
    typer.echo(styled("Enter these in the forge's webhook settings, for push events. The secret is not shown again."))
