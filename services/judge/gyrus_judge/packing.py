"""Packs questions into requests."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from gyrus_shared.messages.judge import Content, Noul, Question
from gyrus_shared.providers.tokens import estimate_tokens

# Within the smallest window that a hosted route lists (32,000) and the count that self-hosted servers take.
MAX_BATCH_TOKENS = 30_000
MAX_BATCH_QUESTIONS = 64
REQUEST_TOKENS = 280  # billed for every request, whatever it holds


@dataclass(frozen=True, eq=False)
class Item:
    """One distinct question of a call."""

    rank: int  # 0 is the most important
    question: Question
    tokens: int
    digest: bytes  # of the question and the state, so it is the key of a cached answer
    question_digest: bytes  # of the question alone, to remember that the provider's firewall blocked it


# A control: no server could object to this question, so its failure points to the state, the key or the model.
CONTROL = Item(-1, Noul(instructions="Is the sky blue on a clear day?"), tokens=40, digest=b"", question_digest=b"")


@dataclass(frozen=True)
class Batch:
    """The questions of one request."""

    items: Sequence[Item]
    state_tokens: int

    @property
    def tokens(self) -> int:
        return REQUEST_TOKENS + self.state_tokens + sum(item.tokens for item in self.items)

    def __lt__(self, other: "Batch") -> bool:
        return self.items[0].rank < other.items[0].rank

    def split(self, parts: int) -> list["Batch"]:
        size = -(-len(self.items) // parts)
        return [replace(self, items=self.items[start : start + size]) for start in range(0, len(self.items), size)]


def itemize(state: Content, questions: Mapping[str, Question]) -> dict[str, Item]:
    """The item for each question's name. Equal questions share one."""
    state_digest = _digest(json.dumps(state).encode())
    distinct: dict[bytes, Item] = {}
    named = {}
    for name, question in questions.items():
        own = _digest(question.model_dump_json().encode())
        if own not in distinct:
            distinct[own] = Item(len(distinct), question, estimate_tokens(question), _digest(state_digest + own), own)
        named[name] = distinct[own]
    return named


def pack(items: Iterable[Item], state_tokens: int) -> list[Batch]:
    """The fewest batches that keep the order, so that the first ones hold what matters most.

    An item that fits no batch gets one of its own: the estimate errs high, so the provider may still accept it.
    """
    groups: list[list[Item]] = []
    room = 0
    for item in items:
        if not groups or item.tokens > room or len(groups[-1]) == MAX_BATCH_QUESTIONS:
            groups.append([])
            room = MAX_BATCH_TOKENS - REQUEST_TOKENS - state_tokens
        groups[-1].append(item)
        room -= item.tokens
    return [Batch(group, state_tokens) for group in groups]


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:20]
