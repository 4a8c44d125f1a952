"""Which lines of a text are kept in its next version: a shortest diff, with its ambiguous edges put where people would.

difflib looks for the longest stretch first, which leaves more blank lines and braces unmatched than git does.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gyrus_retrieve.blame.texts import Hashes, Text

MAX_EDITS = 256  # the search takes their square, so beyond them it settles for the furthest point reached
MAX_DEPTH = 24  # only a shuffled file goes deeper, and its lines are then found as moved
MAX_SLIDE = 100
REWRITTEN_RATIO = 3  # new lines to each common one, above which the common ones count as rewritten too


class Block(NamedTuple):
    """Lines that two texts share, counted from 0."""

    old: int
    new: int
    size: int


def kept_blocks(old: Text, new: Text) -> list[Block]:
    """In order. The first starts both texts and the last ends them, though either may be empty."""
    before, after = old.hashes, new.hashes
    head = _shared_start(before, after)
    tail = _shared_start(before[head:][::-1], after[head:][::-1])
    blocks = [Block(0, 0, head)]
    if head + tail < min(len(before), len(after)):
        olds = _worth_matching(before, head, len(before) - tail, after)
        news = _worth_matching(after, head, len(after) - tail, before)
        for block in _shortest_diff(before[olds].tolist(), after[news].tolist()):
            blocks += _unbroken(olds[block.old : block.old + block.size], news[block.new : block.new + block.size])
    blocks.append(Block(len(before) - tail, len(after) - tail, tail))
    return _with_gaps_slid(blocks, old, new)


def _shared_start(one: Hashes, other: Hashes) -> int:
    size = min(len(one), len(other))
    if not size:
        return 0
    differs = one[:size] != other[:size]
    first = int(differs.argmax())
    return first if differs[first] else size


def _worth_matching(own: Hashes, start: int, stop: int, other: Hashes) -> Hashes:
    """The places of the lines that the other text has too, less the odd blank line or brace amid new ones."""
    ordered, lines = np.sort(other), own[start:stop]
    counts = ordered.searchsorted(lines, "right") - ordered.searchsorted(lines, "left")
    is_new, is_common = counts == 0, counts >= 2 ** ((len(own).bit_length() + 1) // 2)  # about the square root
    common = np.flatnonzero(is_common)
    if len(common) and is_new.any():
        edges = np.concatenate([[-1], np.flatnonzero(~is_new & ~is_common), [len(lines)]])
        stretch = edges.searchsorted(common)
        first, last = edges[stretch - 1] + 1, edges[stretch]
        new_up_to = np.concatenate([[0], is_new.cumsum()])
        above, below = new_up_to[common] - new_up_to[first], new_up_to[last] - new_up_to[common]
        is_rewritten = above + below > REWRITTEN_RATIO * (last - first - above - below + 1)
        is_new[common[is_rewritten & (above > 0) & (below > 0)]] = True
    return np.flatnonzero(~is_new) + start


def _shortest_diff(one: list[int], other: list[int], old: int = 0, new: int = 0, depth: int = 0) -> Iterator[Block]:
    """Myers's algorithm in its form that halves the problem. `old` and `new` are where the two lists start."""
    size = min(len(one), len(other))
    head = next((i for i in range(size) if one[i] != other[i]), size)
    tail = next((i for i in range(size - head) if one[-1 - i] != other[-1 - i]), size - head)
    if head:
        yield Block(old, new, head)
    one, other, old, new = one[head : len(one) - tail], other[head : len(other) - tail], old + head, new + head
    if one and other and depth < MAX_DEPTH:
        i, j = _middle(one, other)
        yield from _shortest_diff(one[:i], other[:j], old, new, depth + 1)
        yield from _shortest_diff(one[i:], other[j:], old + i, new + j, depth + 1)
    if tail:
        yield Block(old + len(one), new + len(other), tail)


def _middle(one: list[int], other: list[int]) -> tuple[int, int]:
    """Where the searches from both ends meet. A diagonal is a place in `one` less a place in `other`."""
    rows, columns, backwards = len(one), len(other), (one[::-1], other[::-1])
    ahead, behind = {0: 0}, {0: 0}  # how far into `one` each diagonal has come, from the start and from the end
    for edits in range(1, MAX_EDITS):
        diagonals = range(-edits + 2 * max(0, edits - columns), edits - 2 * max(0, edits - rows) + 1, 2)
        ahead = _one_edit_on(one, other, ahead, diagonals)
        for diagonal in reversed(diagonals):
            if ahead[diagonal] + behind.get(rows - columns - diagonal, -rows) >= rows:
                return ahead[diagonal], ahead[diagonal] - diagonal
        behind = _one_edit_on(*backwards, behind, diagonals)
        for diagonal in diagonals:
            if behind[diagonal] + ahead.get(rows - columns - diagonal, -rows) >= rows:
                return rows - behind[diagonal], columns - behind[diagonal] + diagonal
    return max(((i, i - diagonal) for diagonal, i in ahead.items()), key=sum)


def _one_edit_on(one: list[int], other: list[int], last: dict[int, int], diagonals: range) -> dict[int, int]:
    """The innermost loop of blame, in which calls of `min` and `max` would double the time."""
    reach, rows, columns = {}, len(one), len(other)
    for diagonal in diagonals:
        end = columns + diagonal if columns + diagonal < rows else rows
        inserted, deleted = last.get(diagonal + 1, -1), last.get(diagonal - 1, -2) + 1
        i = inserted if inserted > deleted else deleted
        while i < end and one[i] == other[i - diagonal]:
            i += 1
        reach[diagonal] = i if i < end else end
    return reach


def _unbroken(olds: Hashes, news: Hashes) -> list[Block]:
    """Matched places, cut wherever lines that were left out lie between them."""
    if olds[-1] - olds[0] == news[-1] - news[0] == len(olds) - 1:
        return [Block(olds.item(0), news.item(0), len(olds))]
    cuts = (np.flatnonzero(np.diff(olds) + np.diff(news) > 2) + 1).tolist()
    return [Block(olds.item(a), news.item(a), b - a) for a, b in zip([0, *cuts], [*cuts, len(olds)], strict=True)]


def _with_gaps_slid(blocks: list[Block], old: Text, new: Text) -> list[Block]:
    """Lines that were only added, or only removed, can often be seen a little higher or lower just as well."""
    done, waiting = [blocks[0]], blocks[:0:-1]
    while waiting:
        above, below = done.pop(), waiting.pop()
        old_end, new_end = above.old + above.size, above.new + above.size
        if (old_end, new_end) == (below.old, below.new):
            done.append(above._replace(size=above.size + below.size))
            continue
        shift = 0
        if old_end == below.old or new_end == below.new:
            text, start, stop = (new, new_end, below.new) if old_end == below.old else (old, old_end, below.old)
            shift = _best_shift(text, start, stop, above.size, below.size, joins=(bool(done), bool(waiting)))
        above = above._replace(size=above.size + shift)
        below = Block(below.old + shift, below.new + shift, below.size - shift)
        if done and not above.size:  # the gap has joined the one before it, and they may slide on together
            waiting.append(below)
        else:
            done += [above, below] if below.size or not waiting else [above]
    return done


def _best_shift(text: Text, start: int, stop: int, room_up: int, room_down: int, joins: tuple[bool, bool]) -> int:
    """`joins` says whether another gap lies beyond the room above, and below. Joining one is best."""
    lines = text.hashes
    up = _shared_start(lines[start - room_up : start][::-1], lines[:stop][::-1])
    down = _shared_start(lines[stop : stop + room_down], lines[start:])
    if joins[0] and up == room_up:
        return -up
    if up == down == 0 or (joins[1] and down == room_down):
        return down
    shifts = range(down, max(-up, down - MAX_SLIDE, down - (stop - start) - 1) - 1, -1)
    return min(shifts, key=lambda shift: _roughness(text, start + shift) + _roughness(text, stop + shift))


def _roughness(text: Text, cut: int) -> float:
    """A cut is neatest after a blank line and before a line that is little indented."""
    lines = text.lines
    following = next((line for line in lines[cut : cut + 20] if line.strip()), b"").expandtabs()
    after_blank = cut == 0 or not lines[cut - 1].strip()
    before_blank = cut == len(lines) or not lines[cut].strip()
    return len(following) - len(following.lstrip()) - (0.4 if after_blank else 0.3 if before_blank else 0)
