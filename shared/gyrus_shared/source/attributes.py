"""What a commit's .gitattributes files say of a path, matched as git matches them."""

import fnmatch
import functools
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

MAX_LINE_CHARS = 2048  # git ignores longer lines

Settings = dict[str, bool | None]  # None takes back what an earlier line said

_LINE = re.compile(r'[ \t]*+(?:"(?P<quoted>(?>[^"\\]|\\.)++)"|(?P<bare>[^\s#!]\S*+))[ \t]++(?P<settings>.+)')
_WILDCARD = re.compile(r"[*?\[\\]")


class _Rule(NamedTuple):
    order: tuple[int, int]  # deeper files and later lines win
    folders: tuple[str, ...]  # a glob for each level, or `**`
    name: str
    settings: Settings


class Attributes:
    def __init__(self, files: Mapping[str, str], wanted: Collection[str]) -> None:
        """`files` gives each .gitattributes by the folder that it is in. Only the `wanted` attributes are kept."""
        # By the folders that they name outright, so that a long list of paths costs nothing elsewhere.
        self._rules: dict[tuple[str, ...], list[_Rule]] = defaultdict(list)
        self._by_folder: dict[str, list[_Rule]] = {}
        top = _lines(files.get("", ""))
        macros = {pattern.removeprefix("[attr]"): words for pattern, words in top if pattern.startswith("[attr]")}
        for folder, text in files.items():
            base = tuple(folder.split("/")) if folder else ()
            for number, (pattern, words) in enumerate(_lines(text)):
                settings = {name: value for name, value in _settings(words, macros).items() if name in wanted}
                if settings and not pattern.startswith("[attr]") and not pattern.endswith("/"):
                    *folders, name = _levels(pattern)
                    plain = next((at for at, level in enumerate(folders) if _WILDCARD.search(level)), len(folders))
                    rule = _Rule((len(base), number), tuple(folders[plain:]), name, settings)
                    self._rules[*base, *folders[:plain]].append(rule)

    def of(self, path: str) -> Settings:
        folder, _, name = path.rpartition("/")
        found: Settings = {}
        for rule in self._rules_in(folder) if self._rules else ():
            if rule.name == name or (_WILDCARD.search(rule.name) and _matcher(rule.name)(name)):
                found |= rule.settings
        return found

    def _rules_in(self, folder: str) -> list[_Rule]:
        if folder not in self._by_folder:
            levels = tuple(folder.split("/")) if folder else ()
            rules = (
                rule
                for depth in range(len(levels) + 1)
                for rule in self._rules.get(levels[:depth], ())
                if _folders_match(rule.folders, levels[depth:])
            )
            self._by_folder[folder] = sorted(rules, key=lambda rule: rule.order)
        return self._by_folder[folder]


def _lines(text: str) -> Iterator[tuple[str, list[str]]]:
    for line in text.split("\n"):
        if len(line) < MAX_LINE_CHARS and (found := _LINE.match(line)):
            yield found["quoted"] or found["bare"], found["settings"].split()


def _settings(words: Sequence[str], macros: Mapping[str, list[str]]) -> Settings:
    settings: Settings = {}
    waiting = list(words)
    while waiting:  # from the last word, which wins
        word = waiting.pop()
        name, _, value = word.lstrip("-!").partition("=")
        if name not in settings:
            settings[name] = None if word.startswith("!") else not word.startswith("-") and value != "false"
            waiting += macros.get(word, ())
    return settings


def _levels(pattern: str) -> list[str]:
    if "/" not in pattern:
        return ["**", pattern]
    levels = pattern.removeprefix("/").split("/")
    return [*levels, "*"] if levels[-1] == "**" else levels


def _folders_match(globs: Sequence[str], folders: Sequence[str]) -> bool:
    reached = {0}  # how many folders the globs so far can have taken
    for glob in globs:
        if glob == "**":
            reached = set(range(min(reached, default=len(folders) + 1), len(folders) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(folders) and _matcher(glob)(folders[at])}
    return len(folders) in reached


@functools.lru_cache(maxsize=4096)
def _matcher(glob: str) -> Callable[[str], object]:
    """fnmatch's patterns do not backtrack, so a repository cannot make them slow."""
    glob = glob.replace("[[:space:]]", "[ \t]").replace("[^", "[!")
    glob = re.sub(r"\\(.)", lambda escape: f"[{escape[1]}]" if escape[1] in "*?[" else escape[1], glob)
    return re.compile(fnmatch.translate(glob)).match
