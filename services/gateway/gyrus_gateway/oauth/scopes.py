"""A scope is a role, and includes those below it."""

from typing import get_args

from gyrus_shared.messages.calls import Role

ROLES: tuple[Role, ...] = get_args(Role)
AGENT_ROLE: Role = "write"  # the most that an MCP client is given: no tool needs more


def scope_of(role: Role) -> str:
    return " ".join(ROLES[: ROLES.index(role) + 1])


def role_of(scope: str) -> Role:
    return max((role for role in ROLES if role in scope.split()), key=ROLES.index, default="read")
