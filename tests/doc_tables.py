"""The manual's tables whose facts the code holds. Each stands between `<!-- generated: NAME -->` and an end mark."""

import re
from collections.abc import Iterable, Sequence

from gyrus_retrieve.judged.plans import PLANS
from gyrus_shared.messages.findings import RULES
from gyrus_shared.providers.presets import PRESETS
from gyrus_shared.tools.catalogue import TOOLS

PLACE = re.compile(r"(?s)<!-- generated: (\w+) -->\n.*?<!-- end -->")


def with_current_tables(page: str) -> str:
    return PLACE.sub(lambda place: f"<!-- generated: {place[1]} -->\n{TABLES[place[1]]()}\n<!-- end -->", page)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(row)} |" for row in [headings, *rows])
    return "\n".join([head, "|---" * len(headings) + "|", *body])


def _tools() -> str:
    rows = [
        (f"`{name}`", _first_sentence(tool.description), f"`{', '.join(tool.model.model_fields)}`")
        for name, tool in TOOLS.items()
    ]
    return _table(("Tool", "What the agent is told", "Arguments"), rows)


def _first_sentence(text: str) -> str:
    return re.split(r"(?<=\.) ", text)[0]


def _findings() -> str:
    rows = [(f"`{name}`", f"`{rule.level}`", rule.description) for name, rule in RULES.items()]
    return _table(("`rule`", "`level`", "Meaning"), rows)


def _profiles() -> str:
    rows = [
        (f"`{name}`", str(len(plan.rounds)), f"{plan.tokens:,}", f"${plan.dollars}", f"{plan.seconds} s")
        for name, plan in PLANS.items()
    ]
    return _table(("Profile", "Rounds", "Tokens", "Cost", "Added time"), rows)


def _providers() -> str:
    rows = [
        (
            f"`GYRUS_{role.upper()}={name}`",
            f"`{preset.key_variable}`" if preset.key_variable else "optional",
            f"`{preset.model}`" if preset.model else "none",
        )
        for role, presets in PRESETS.items()
        for name, preset in presets.items()
    ]
    return _table(("Setting", "Key", "Default model"), rows)


TABLES = {"tools": _tools, "findings": _findings, "profiles": _profiles, "providers": _providers}
