"""Which models a report may use."""

from typing import get_args

from gyrus_shared.errors import BadInput, Forbidden
from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.review import Reviewer, Terms
from gyrus_shared.providers import Provider, provider

Models = dict[Reviewer, Provider]

ROLES: tuple[Reviewer, ...] = get_args(Reviewer)


def require_spender(caller: Caller) -> None:
    if caller.role == "read":
        raise Forbidden("A review by a model costs money, so it needs a key with the write role. Ask an admin.")
    if caller.local_only:
        raise BadInput("This request is local-only, so no model may review anything for it.")


def check_terms(caller: Caller, repo: Repo | None, terms: Terms) -> None:
    """A model that was asked for explicitly is refused if it is unavailable, never quietly left out."""
    if terms.thorough and terms.models is not None and "writer" not in terms.models:
        raise BadInput("A thorough report needs the writer among its models.")
    required: list[Reviewer] = ["writer"] if terms.thorough else []
    for role in terms.models or required:
        require_spender(caller)
        if repo and repo.scope.local_only:
            raise BadInput(f"{repo.name} is local-only, so no model may review it.")
        if not (model := provider(role)):
            raise BadInput(f"This needs a {role}, and none is configured (GYRUS_{role.upper()}).")
        if model.lacks_price:  # every report has a cap
            raise BadInput(model.price_advice)


def choose_models(caller: Caller, repo: Repo, terms: Terms) -> tuple[Models, list[str]]:
    """The models to use, and any warnings about that choice for the report's reader."""
    models = {role: found for role in (ROLES if terms.models is None else terms.models) if (found := provider(role))}
    if models and (repo.scope.local_only or caller.local_only):
        return {}, [f"{repo.name} is local-only, so no model saw it."]
    if models and caller.role == "read":
        return {}, ["This key has the read role, so no model was called."]
    warnings = [model.price_advice for model in models.values() if model.lacks_price]
    models = {role: model for role, model in models.items() if not model.lacks_price}
    if list(models) == ["writer"] and not terms.thorough:
        warnings.append("With no judge, the writer reads only the changes that signals point to; `thorough` sends all.")
    return models, warnings
