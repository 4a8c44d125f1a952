"""A file's facts as a segment holds them. A question needs few of their rows, so only those are decoded."""

from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from operator import sub
from typing import Any, TypeVar, overload

import zstandard
from pydantic_core import from_json, to_json

from gyrus_shared.source.facts import FILE, Definition, Facts, Kind, Op, Use

T = TypeVar("T")

NO_FACTS = Facts([(Op.UNKNOWN,)], [Definition("", Kind.MODULE, 1, FILE)], [], [], {})

_ROW, _TABLE = b"\n", b"\0"  # JSON holds neither


def encode_facts(facts: Facts) -> bytes:
    columns = list(zip(*facts.uses, strict=True)) or [()] * len(Use._fields)
    steps = list(map(sub, columns[0], (0, *columns[0])))  # they compress better than the lines
    tables = facts.expressions, facts.definitions, facts.imports, [steps, *columns[1:]]
    index = b"," + to_json(facts.index)[1:]
    return zstandard.compress(_TABLE.join([*(_ROW.join(map(to_json, rows)) for rows in tables), index]))


def decode_facts(data: bytes | memoryview) -> Facts:
    if not data:
        return NO_FACTS
    expressions, definitions, imports, uses, index = zstandard.decompress(data).split(_TABLE)
    return Facts(
        _Rows(expressions, tuple),
        _Rows(definitions, Definition._make),
        _Uses(uses),
        _Rows(imports, tuple),
        _Index(index),
    )


class _Table(Sequence[T]):
    def row(self, place: int) -> T:
        raise NotImplementedError

    @overload
    def __getitem__(self, place: int) -> T: ...
    @overload
    def __getitem__(self, place: slice) -> list[T]: ...
    def __getitem__(self, place: int | slice) -> T | list[T]:
        return self.row(place) if isinstance(place, int) else list(map(self.row, range(*place.indices(len(self)))))


class _Rows(_Table[T]):
    def __init__(self, data: bytes, make: Callable[[Any], T]) -> None:
        self._rows: list[Any] = data.split(_ROW) if data else []
        self._make = make

    def __len__(self) -> int:
        return len(self._rows)

    def row(self, place: int) -> T:
        found = self._rows[place]
        if type(found) is bytes:
            found = self._rows[place] = self._make(from_json(found))
        decoded: T = found
        return decoded


class _Uses(_Table[Use]):
    def __init__(self, data: bytes) -> None:
        self._data = data

    @cached_property
    def _columns(self) -> list["array[int]"]:
        steps, *others = map(from_json, self._data.split(_ROW))
        return [array("i", column) for column in (accumulate(steps), *others)]

    def __len__(self) -> int:
        return len(self._columns[0])

    def row(self, place: int) -> Use:
        lines, expressions, arguments, slots = self._columns
        return Use(lines[place], expressions[place], arguments[place], slots[place])


class _Index(Mapping[str, list[int]]):
    """A JSON object with a comma before each key, in which a key is searched for as text."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    def __getitem__(self, key: str) -> list[int]:
        wanted = b",%s:" % to_json(key)
        if (start := self._data.find(wanted)) < 0:
            raise KeyError(key)
        start += len(wanted)
        numbers: list[int] = from_json(self._data[start : self._data.index(b"]", start) + 1])
        return numbers

    def __iter__(self) -> Iterator[str]:
        yield from from_json(b"{" + self._data[1:])

    def __len__(self) -> int:
        return sum(1 for _ in self)
