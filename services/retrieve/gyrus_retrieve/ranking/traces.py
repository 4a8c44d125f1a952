"""Reads the frames of a pasted stack trace, and finds their places in a commit."""

import re
from bisect import bisect_right
from typing import NamedTuple

from gyrus_retrieve.index.corpus import Corpus

MAX_FRAMES = 200
MAX_LINE_CHARS = 1000
FRAME_WORDS = 8  # a line with more is a sentence that names a place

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


def is_frame(line: str) -> bool:
    return bool(frames_in(line)) and len(line.split()) <= FRAME_WORDS


def place_of(corpus: Corpus, frame: Frame) -> tuple[int, int] | None:
    """The trace may come from another version, so the function's name is trusted over its line."""
    definitions = [
        (file, index)
        for file, index in corpus.definitions(frame.function)
        if corpus.document(file).pieces[index].kind != "prototype"
    ]
    if not frame.path:
        return next(((file, corpus.document(file).starts[index]) for file, index in definitions), None)
    for file in corpus.files_like(frame.path):
        document = corpus.document(file)
        in_file = [index for other, index in definitions if other == file]
        if 1 <= frame.line < document.starts[-1]:
            piece = document.pieces[bisect_right(document.starts, frame.line) - 1]
            if frame.function in piece.symbol.split("."):
                return file, frame.line
            # A library's file may have the name of one of ours: the whole path or the function has to agree.
            same_path = f"/{frame.path}".endswith(f"/{document.path}") or document.path.endswith(f"/{frame.path}")
            if not in_file and (frame.function in piece.text if frame.function else same_path):
                return file, frame.line
            if not in_file and same_path and "/" in document.path:
                return file, frame.line
        if in_file:
            return file, min((document.starts[index] for index in in_file), key=lambda line: abs(line - frame.line))
    return None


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
