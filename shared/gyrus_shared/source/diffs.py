"""Compares lines as git does. libgit2 does the matching, in memory: no repository is opened."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import pygit2
from pygit2.enums import DiffOption

CONTEXT = 3

Numbered = Sequence[tuple[int, str]]


class Block(NamedTuple):
    """Lines that two texts share, counted from 0."""

    old: int
    new: int
    size: int


class Line(NamedTuple):
    sign: Literal["-", "+", " "]
    old: int  # its number in the old file, or 0
    new: int
    text: str


Hunk = tuple[Line, ...]


def shared_blocks(old: Sequence[bytes], new: Sequence[bytes], *, ignore_space: bool = False) -> list[Block]:
    """The runs of equal lines, in order. The first starts both texts and the last ends them, even if empty."""
    options = DiffOption.FORCE_TEXT | DiffOption.INDENT_HEURISTIC
    if ignore_space:
        options |= DiffOption.IGNORE_WHITESPACE
    before, after = (b"\n".join([*lines, b""]) for lines in (old, new))
    blocks, old_at, new_at = [], 0, 0
    for hunk in pygit2.Patch.create_from(before, after, flag=options, context_lines=0).hunks:
        # Git counts from 1, but names an empty range by the line before it.
        old_start = hunk.old_start - 1 if hunk.old_lines else hunk.old_start
        size = old_start - old_at
        blocks.append(Block(old_at, new_at, size))
        old_at, new_at = old_start + hunk.old_lines, new_at + size + hunk.new_lines
    return [*blocks, Block(old_at, new_at, len(old) - old_at)]


def hunks_of(old: Numbered, new: Numbered) -> tuple[Hunk, ...]:
    before, after = ([text.encode() for _, text in lines] for lines in (old, new))
    lines: list[Line] = []
    i = j = 0
    for same_i, same_j, size in shared_blocks(before, after):
        lines += [Line("-", number, 0, text) for number, text in old[i:same_i]]
        lines += [Line("+", 0, number, text) for number, text in new[j:same_j]]
        near = range(size) if size <= 2 * CONTEXT else (*range(CONTEXT), *range(size - CONTEXT, size))
        lines += [Line(" ", old[same_i + k][0], *new[same_j + k]) for k in near]
        i, j = same_i + size, same_j + size
    return tuple(filter(None, map(_trimmed, _unbroken(lines))))


def unified(hunks: Iterable[Hunk]) -> str:
    parts = []
    for hunk in hunks:
        olds, news = [line.old for line in hunk if line.old], [line.new for line in hunk if line.new]
        parts.append(f"@@ -{min(olds, default=0)},{len(olds)} +{min(news, default=0)},{len(news)} @@\n")
        parts += [f"{line.sign}{line.text}\n" for line in hunk]
    return "".join(parts)


def _unbroken(lines: list[Line]) -> Iterator[list[Line]]:
    """Splits where the numbers jump: over lines that are the same, or over a symbol's members."""
    hunk: list[Line] = []
    old = new = 0
    for line in lines:
        if (old and line.old > old + 1) or (new and line.new > new + 1):
            yield hunk
            hunk, old, new = [], 0, 0
        hunk.append(line)
        old, new = line.old or old, line.new or new
    yield hunk


def _trimmed(lines: list[Line]) -> Hunk:
    changed = [index for index, line in enumerate(lines) if line.sign != " "]
    return tuple(lines[max(0, changed[0] - CONTEXT) : changed[-1] + CONTEXT + 1]) if changed else ()
