"""Dataclasses of numpy arrays, stored so that they can be used straight from a mapped file.

The format is the length of a JSON header, the header, and each array's bytes at a multiple of 64.
"""

import dataclasses
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from mmap import mmap
from typing import Any, TypeVar, get_type_hints

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from numpy.typing import DTypeLike, NDArray

T = TypeVar("T")
Indexes = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

_ALIGNMENT = 64
_LENGTH_BYTES = 4


@dataclass(frozen=True)
class Ragged:
    """A list of values for each row, end to end."""

    starts: NDArray[np.int64]  # of each row, and then the end of the last
    values: np.ndarray

    @classmethod
    def of_lengths(cls, lengths: Sequence[int] | Indexes, values: np.ndarray) -> "Ragged":
        starts = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=starts[1:], dtype=np.int64)
        return cls(starts, values)

    @classmethod
    def of_buffers(cls, rows: Sequence[Any], dtype: DTypeLike = np.uint8) -> "Ragged":
        """Each row is `bytes`, or an `array` of that type."""
        return cls.of_lengths(list(map(len, rows)), np.frombuffer(b"".join(rows), dtype))

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> "Ragged":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls.of_lengths(lengths, np.concatenate([part.values for part in parts]))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> np.ndarray:
        return self.values[self.starts.item(row) : self.starts.item(row + 1)]

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.starts[1:] - self.starts[:-1]

    def string(self, row: int) -> str:
        return str(self[row].data, "utf-8")

    def strings(self) -> list[str]:
        data = self.values.tobytes()
        return [data[start:stop].decode() for start, stop in pairwise(self.starts.tolist())]

    def places(self, rows: Indexes) -> NDArray[np.int64]:
        """Where the values of those rows lie, in the order given."""
        return ranges(self.starts[rows], self.starts[rows + 1])

    def spread(self, by_row: np.ndarray) -> np.ndarray:
        """Repeats each row's entry once for each of the row's values."""
        return np.repeat(by_row, self.lengths)

    def only(self, kept: Mask) -> "Ragged":
        """Just those rows.

        It copies whole stretches, since an index for each value would take eight times the text's memory.
        """
        edges = self.starts[np.flatnonzero(np.diff(kept, prepend=False, append=False))].tolist()
        stretches = [self.values[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)]
        return Ragged.of_lengths(self.lengths[kept], np.concatenate([self.values[:0], *stretches]))


def ranges(starts: Indexes, stops: Indexes) -> NDArray[np.int64]:
    """The numbers from each start up to its stop, end to end."""
    lengths = stops.astype(np.int64) - starts
    ends = np.cumsum(lengths)
    numbers: NDArray[np.int64] = np.arange(ends[-1] if len(ends) else 0)
    numbers += np.repeat(stops - ends, lengths)
    return numbers


def to_bytes(value: object) -> bytes:
    header, parts, offset = {}, [], 0
    for name, array in _arrays_in(value, ""):
        header[name] = dtype_to_descr(array.dtype), array.shape, offset
        parts.append(_padded(array.tobytes()))
        offset += len(parts[-1])
    encoded = json.dumps(header).encode()
    return b"".join([_padded(len(encoded).to_bytes(_LENGTH_BYTES, "little") + encoded), *parts])


def from_buffer(kind: type[T], buffer: bytes | mmap) -> T:
    """The arrays are views of `buffer`, and keep it alive."""
    header_end = _LENGTH_BYTES + int.from_bytes(buffer[:_LENGTH_BYTES], "little")
    start = header_end + -header_end % _ALIGNMENT
    arrays = {
        name: np.ndarray(shape, _dtype(description), buffer, start + offset)
        for name, (description, shape, offset) in json.loads(buffer[_LENGTH_BYTES:header_end]).items()
    }
    built: T = _assemble(kind, arrays, "")
    return built


def _arrays_in(value: Any, name: str) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(value, np.ndarray):
        yield name, value
        return
    for field in dataclasses.fields(value):
        yield from _arrays_in(getattr(value, field.name), f"{name}/{field.name}")


def _assemble(kind: Any, arrays: dict[str, np.ndarray], name: str) -> Any:
    if name in arrays:
        return arrays[name]
    return kind(**{field: _assemble(hint, arrays, f"{name}/{field}") for field, hint in get_type_hints(kind).items()})


def _dtype(description: str | list[list[str]]) -> np.dtype[Any]:
    """JSON has turned the tuples that describe a record's fields into lists."""
    fields: Any = description if isinstance(description, str) else [tuple(field) for field in description]
    return descr_to_dtype(fields)


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % _ALIGNMENT)
