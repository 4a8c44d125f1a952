"""Reads the frames of a pasted stack trace."""

import re
from typing import NamedTuple

MAX_FRAMES = 200
MAX_LINE_CHARS = 1000

_PYTHON = re.compile(r'File "([^"]+)", line (\d{1,9})(?:, in (\S+))?')
# Nearly every other runtime, and every compiler, writes PATH:LINE.
_PLACE = re.compile(r"(?<![^\s(@'\"`\[])([^\s(@'\"`\[][^\s(]*?\.[A-Za-z]\w{0,7})(?:\?[^\s:]*)?:(?:line )?(\d{1,9})")
_FUNCTION_BEFORE = re.compile(
    r"^\s*(?:at (?:async |new )?|#\d+\s+(?:0x\w+ in )?|(?:==\d+==\s+)?(?:at|by) 0x\w+: )([\w$.<>:/~@]+)[ (]"
)
_GO_FUNCTION = re.compile(r"(?:created by )?(\S+?)(?:\([^()]*\)| in goroutine \d+)?")
_LINKER_SYMBOL = re.compile(r"\((\w+)\+0x[0-9a-f]+\)|^\s*#\d+\s+0x\w+ in (\w+)")  # a binary without line numbers
_NAMELESS = re.compile(r"func\d+|\d+|anonymous|lambda|module|init|clinit|listcomp|genexpr|dictcomp")


class Frame(NamedTuple):
    path: str  # as on the machine that ran it; empty if unknown
    line: int
    function: str  # unqualified; empty if unknown or anonymous


def frames_in(text: str) -> list[Frame]:
    """Innermost first."""
    if python := _PYTHON.findall(text):
        return [Frame(_slashed(path), int(line), _bare(name)) for path, line, name in python[::-1][:MAX_FRAMES]]
    frames, previous = [], ""
    for line in text.splitlines():
        line = line[:MAX_LINE_CHARS]
        if place := _PLACE.search(line):
            frames.append(_frame(place, previous))
        elif symbol := _LINKER_SYMBOL.search(line):
            frames.append(Frame("", 0, symbol[1] or symbol[2]))
        previous = line
    return frames[:MAX_FRAMES]


def _frame(place: re.Match[str], previous: str) -> Frame:
    path, line = _slashed(place[1]), place.string
    named = _FUNCTION_BEFORE.match(line[: place.start()])
    if not named and path.endswith(".go") and not line[: place.start()].strip():
        named = _GO_FUNCTION.fullmatch(previous.strip().replace(", ", ","))  # Go names it on the line above
    if named and path.endswith((".java", ".kt", ".scala")) and "/" not in path:
        path = "/".join([*named[1].rpartition("/")[2].split(".")[:-2], path])  # the package is its folder
    return Frame(path, int(place[2]), _bare(named[1]) if named else "")


def _slashed(path: str) -> str:
    return path.replace("\\", "/")


def _bare(qualified: str) -> str:
    names = re.findall(r"\w+", qualified)
    return "" if not names or (_NAMELESS.fullmatch(names[-1]) and qualified != names[-1]) else names[-1]
