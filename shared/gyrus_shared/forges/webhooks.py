"""Whether a repository's pushes arrive by webhook, as conditions on a query of `repos`."""

from sqlalchemy import ColumnElement, exists, func

from gyrus_shared.tables.forges import webhooks
from gyrus_shared.tables.index import repos


def is_hook_of() -> ColumnElement[bool]:
    return (webhooks.c.repo_id == repos.c.id) | (webhooks.c.organisation_id == repos.c.organisation_id)


def is_delivering() -> ColumnElement[bool]:
    """A webhook has delivered, and no poll has since found a push that it missed."""
    delivered = webhooks.c.delivered_at > func.coalesce(webhooks.c.missed_at, func.to_timestamp(0))
    return exists().where(is_hook_of(), delivered)
