"""Whether what an answer quotes occurs in the evidence: identifiers, paths, constants and lines of code."""

import re
from collections import defaultdict

from gyrus_shared.source.languages import language_of
from gyrus_writer.sources import CitableSources

PATH = r"(?<![\w./@+-])[\w./@+-]{1,300}\.[A-Za-z]\w{0,9}\b"

_TOKEN = re.compile(r"0[xX][0-9a-fA-F_]+|\d+(?:[_,']\d{3})*(?:\.\d+)?(?![a-fA-F0-9]{3})|\w+")
_ASSIGNMENT = re.compile(r"""(?P<name>[^\W\d]\w*)["']?\s*(?:[:=]=?)\s*(?P<value>-?\d[\w.]*|"[^"]*"|'[^']*')[,;]?$""")
_FOLDER = re.compile(r"/?[\w.-]+/(?:[\w.-]+/)+[\w.-]*")
_HASH = re.compile(r"[0-9a-f]{7,64}")
VALUE_WITHIN_LINES = 2  # a long definition may wrap


def is_path(text: str) -> bool:
    """Whether it names a file, as opposed to a member such as `self.limit`."""
    return bool(re.fullmatch(PATH, text)) and ("/" in text or language_of(text) is not None)


class Vocabulary:
    """What the writer was shown, without the prompt's own numbering."""

    def __init__(self, sources: CitableSources) -> None:
        texts = [f"{each.repo}/{each.file}\n{each.symbol}\n{each.code}" for each in sources.excerpts.values()]
        texts += (f"{each.path}/" for each in sources.folders)
        texts += (
            f"{each.author} {each.date}\n{each.file}\n{each.symbol}\n{each.text}" for each in sources.notes.values()
        )
        for commit in sources.commits.values():
            texts.append(f"{commit.author} {commit.date}\n{commit.message}")
            if commit.diff:
                texts.append(f"{commit.file}\n{commit.diff}")
        self._whole = whole = ("\n" * (VALUE_WITHIN_LINES + 1)).join(texts)
        self._flat = " ".join(whole.split())
        self._hashes = [each.commit for each in sources.commits.values()]
        self._lines: dict[str, set[int]] = defaultdict(set)
        for number, line in enumerate(whole.split("\n")):
            for token in _tokens(line):
                self._lines[token].add(number)

    def holds(self, text: str) -> bool:
        """Whether it occurs as it is, spacing aside, and not merely inside a longer word or number."""
        text = " ".join(text.split())
        before = r"(?<!\w)" if re.match(r"\w", text) else ""
        after = r"(?!\w|(?<=\d)\.\d)" if re.search(r"\w$", text) else ""
        return text in self._flat and bool(re.search(before + re.escape(text) + after, self._flat, re.ASCII))

    def problem_with(self, quote: str) -> str | None:
        """Code may be put together anew, as in `Client.send()`, but only of parts that are there."""
        quote = quote.strip()
        if self.holds(quote.removeprefix("./")):
            return None
        if _HASH.fullmatch(quote) and any(full.startswith(quote) for full in self._hashes):
            return None
        if _FOLDER.fullmatch(quote) or (is_path(quote) and not self._is_member(quote)):
            return "the evidence names no such path"
        if missing := [token for token in _tokens(quote) if token not in self._lines]:
            return "not in the evidence" if missing == [quote] else f"the evidence lacks {missing[0]}"
        if assigned := _ASSIGNMENT.search(quote):
            name, value = assigned["name"], assigned["value"]
            near = {line + step for line in self._lines.get(name, ()) for step in range(self._reach(name))}
            if not all(near & self._lines.get(token, set()) for token in _tokens(value)):
                return f"the evidence does not give {name} that value"
        return None

    def _reach(self, name: str) -> int:
        """A value stands on its name's line, unless that line ends where the value should begin."""
        wraps = re.search(rf"\b{re.escape(name)}\b(?:[^\n()]{{0,80}}= *[(\[{{]?|:| *\\)[ \t\r]*\n", self._whole)
        return VALUE_WITHIN_LINES + 1 if wraps else 1

    def _is_member(self, quote: str) -> bool:
        """`Response.json` ends like a file, but may be a method that the evidence defines."""
        member = quote.rpartition(".")[2]
        return "/" not in quote and bool(re.search(rf"\b{re.escape(member)}\(", self._flat))


def _tokens(text: str) -> list[str]:
    """Words, and numbers in one spelling: 10_000, 10,000 and 10000.0 are the same."""
    found = _TOKEN.findall(text)
    return [re.sub(r"[_,']|\.0+$", "", token).lower() if token[0].isdigit() else token for token in found]
