"""Cuts text that has no symbols into pieces whose ends depend on the content, so an edit disturbs few of them."""

from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from gyrus_shared.source.pieces import Piece

MIN_BYTES = 700
MAX_BYTES = 2300
# A single line would not do: in XML or JSON most lines recur, and equal scores make cuts depend on position.
CONTEXT_LINES = 6
_NEWLINE = 10
_MIXER = np.uint32(2654435761)
_INSIDE_PARAGRAPH = np.uint32(1 << 31)


def split_plain(text: str) -> list[Piece]:
    """Pieces of about 1 to 2 KB that belong to the file itself."""
    return list(map(Piece, cut_text(text)))


def cut_text(text: str) -> list[str]:
    """Cuts at the line end with the lowest score among those that leave a part of the right size."""
    if len(text) <= MAX_BYTES:
        return [text] if text else []
    data = text.encode(errors="surrogatepass")
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == _NEWLINE) + 1
    scores = _scores(data, ends)
    parts, start = [], 0
    while len(data) - start > MAX_BYTES:
        low, high = ends.searchsorted((start + MIN_BYTES, start + MAX_BYTES)).tolist()
        if low == len(ends):
            break
        end = int(ends[low + scores[low : max(high, low + 1)].argmin()])
        parts.append(data[start:end])
        start = end
    parts.append(data[start:])
    return [part.decode(errors="surrogatepass") for part in parts if part]


def _scores(data: bytes, ends: NDArray[np.intp]) -> NDArray[np.uint32]:
    """For each line end, a hash of the lines before it. The end of a paragraph scores below every other."""
    sums = np.fromiter(map(crc32, data.split(b"\n")), np.uint32, len(ends)).cumsum(dtype=np.uint32)
    sums[CONTEXT_LINES:] = sums[CONTEXT_LINES:] - sums[:-CONTEXT_LINES]
    scores: NDArray[np.uint32] = (sums * _MIXER) >> np.uint32(1)
    scores[np.diff(ends, prepend=0) > 1] |= _INSIDE_PARAGRAPH
    return scores
