"""Which lines of a text are kept in its next version."""

from gyrus_retrieve.blame.texts import Hashes, Text
from gyrus_shared.source.diffs import Block, shared_blocks

MARGIN_LINES = 100  # the furthest that git slides a change to make it read better


def kept_blocks(old: Text, new: Text) -> list[Block]:
    """As `shared_blocks` gives them. Most versions differ in one place, so only the lines around that are compared."""
    head = _shared_start(old.hashes, new.hashes)
    tail = _shared_start(old.hashes[head:][::-1], new.hashes[head:][::-1])
    head, tail = max(0, head - MARGIN_LINES), max(0, tail - MARGIN_LINES)
    before, after = (text.lines[head : len(text) - tail] for text in (old, new))
    middle = shared_blocks(before, after, ignore_space=True)
    blocks = [Block(head + block.old, head + block.new, block.size) for block in middle]
    blocks[0] = Block(0, 0, head + blocks[0].size)
    blocks[-1] = blocks[-1]._replace(size=blocks[-1].size + tail)
    return blocks


def _shared_start(one: Hashes, other: Hashes) -> int:
    size = min(len(one), len(other))
    if not size:
        return 0
    differs = one[:size] != other[:size]
    first = int(differs.argmax())
    return first if differs[first] else size
