"""The providers that Gyrus knows: their addresses, default models and list prices."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal, get_args

ModelRole = Literal["judge", "writer", "embedder"]
ROLES: tuple[ModelRole, ...] = get_args(ModelRole)


@dataclass(frozen=True)
class Preset:
    """A provider's defaults. What is None has to be set."""

    url: str | None = None  # the judge's is its whole endpoint; the others' are base URLs
    key_variable: str | None = None  # None where a key is optional
    model: str | None = None


PRESETS: dict[ModelRole, dict[str, Preset]] = {
    "judge": {
        "openrouter": Preset("https://openrouter.ai/api/alpha/decisions", "OPENROUTER_API_KEY", "typesafe/jev-1.14"),
        "typesafe": Preset("https://api.typesafe.ai/v1/systemone", "TYPESAFE_API_KEY", "jev-1.14.0"),
        "typesafe-compatible": Preset(),
    },
    "writer": {
        "anthropic": Preset("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "claude-sonnet-5-5"),
        "fireworks": Preset("https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY"),
        "ollama": Preset("http://{ollama_host}:11434/v1"),
        "openai": Preset("https://api.openai.com/v1", "OPENAI_API_KEY"),
        "openrouter": Preset("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
        "openai-compatible": Preset(),
    },
    "embedder": {
        "deepinfra": Preset("https://api.deepinfra.com/v1/openai", "DEEPINFRA_API_KEY", "Qwen/Qwen3-Embedding-8B"),
        "voyage": Preset("https://api.voyageai.com/v1", "VOYAGE_API_KEY", "voyage-code-4"),
        "openai-compatible": Preset(),
    },
}

# US dollars per million input and output tokens in December 2026, by provider and a glob of the model's name.
LIST_PRICES = {
    ("openrouter", "typesafe/jev-*"): (0.042, 0.0),
    ("openrouter", "~typesafe/jev-*"): (0.042, 0.0),
    ("typesafe", "jev-*"): (0.042, 0.0),
    ("anthropic", "claude-haiku-4-5"): (1.0, 5.0),
    ("anthropic", "claude-sonnet-5"): (2.0, 10.0),
    ("anthropic", "claude-sonnet-5-5"): (2.0, 10.0),
    ("anthropic", "claude-opus-5"): (5.0, 25.0),
    ("anthropic", "claude-opus-5-5"): (4.0, 20.0),
    ("anthropic", "claude-fable-5-1"): (10.0, 50.0),
    ("ollama", "*"): (0.0, 0.0),
    ("deepinfra", "Qwen/Qwen3-Embedding-8B"): (0.01, 0.0),
    ("voyage", "voyage-code-4"): (0.12, 0.0),
    ("voyage", "voyage-code-3"): (0.18, 0.0),
}


def list_prices(provider: str, model: str) -> tuple[float, float] | None:
    """A dated snapshot costs what its model does. A later version, whose name only starts the same, may not."""
    undated = re.sub(r"-\d{8}$", "", model)
    return next(
        (cost for (by, glob), cost in LIST_PRICES.items() if by == provider and fnmatchcase(undated, glob)), None
    )
