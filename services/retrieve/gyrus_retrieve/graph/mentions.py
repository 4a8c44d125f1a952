"""Which files a file imports or names, and which name it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from gyrus_retrieve.graph.evaluation import Evaluator
from gyrus_retrieve.graph.files import Files
from gyrus_retrieve.graph.sources import Site, Source
from gyrus_retrieve.graph.values import Form
from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.index.scanning import files_holding
from gyrus_shared.source.comments import code_only
from gyrus_shared.source.facts import Key, Op, module_stem

_PATH = re.compile(r"(?<![\w./+-])[\w./+-]*\w")
_PATH_START = re.compile(r"[\w./+-]*")


class ImportedName(NamedTuple):
    """One name or module that a file imports."""

    line: int
    paths: Sequence[str]  # the file that it names; for one of Go's packages, each of its files
    package: str  # if it comes from outside the repository: the name that it is published under, as far as that shows
    name: str  # and its whole name there


class Mention(NamedTuple):
    """One place that names a file."""

    site: Site
    line: int
    kind: Literal["import", "path"]
    paths: Sequence[str]  # several when it is ambiguous


class Mentions:
    def __init__(self, corpus: Corpus, files: Files, evaluator: Evaluator) -> None:
        self._corpus, self._files, self._evaluator = corpus, files, evaluator

    def imports(self, source: Source) -> list[ImportedName]:
        return [self._imported(source, line, expression) for line, expression in sorted(source.facts.imports)]

    def _imported(self, source: Source, line: int, expression: int) -> ImportedName:
        meanings = self._evaluator.meanings(source, expression)
        if outside := next((each for each in meanings if each.is_outside), None):
            return ImportedName(line, [], outside.package, outside.name)
        paths = [each.declaration.source.path for each in meanings if each.declaration]
        if source.family == "go":
            folders = (each.name for each in meanings if each.form == Form.NAMESPACE)
            paths = [path for each in folders for path in self._files.in_folder(each) if path.endswith(".go")]
        op, *operands = source.facts.expressions[expression]
        if op == Op.MEMBER and not any(each.form == Form.MODULE for each in meanings):
            # It is the module that is named, even if that has the name from elsewhere, or lacks it.
            modules = (each for each in self._evaluator.meanings(source, operands[0]) if each.form == Form.MODULE)
            paths = [each.declaration.source.path for each in modules if each.declaration] or paths
        return ImportedName(line, list(dict.fromkeys(paths)), "", "")

    def within(self, source: Source, line: int, end_line: int) -> list[Mention]:
        words = _PATH.finditer(source.text, source.offset_of(line), source.offset_of(end_line + 1))
        named = self._named(source, (word for word in words if self._files.with_name(_file_name(word[0]))))
        return _distinct([*self._importing(source, line, end_line), *named])

    def of_file(self, path: str) -> Iterator[Mention]:
        name, sources = _file_name(path), self._files.sources
        importers: set[str] = set()
        if (target := sources.get(path)) and target.family:
            # An import may leave out the extension, or name only the folder.
            stems = {name.partition(".")[0], module_stem(path), _file_name(target.folder), ""}
            importers = {found for stem in stems for found in sources.paths_with(Key.IMPORTS, stem)}
        holders = {self._corpus.paths[file] for file in files_holding(self._corpus, [name])}
        for other in sorted((importers | holders) - {path}):
            source = sources[other]
            found = list(self._importing(source, 1, source.document.starts[-1])) if other in importers else []
            found += self._named(source, _paths_ending(source.text, name)) if other in holders else ()
            yield from (mention for mention in _distinct(found) if path in mention.paths)

    def _importing(self, source: Source, first: int, last: int) -> Iterator[Mention]:
        for line, expression in source.facts.imports:
            if first <= line <= last and source.family != "go":  # a whole package is no file
                paths = self._imported(source, line, expression).paths
                if paths and source.path not in paths:
                    yield Mention(source.site_on(line), line, "import", paths)

    def _named(self, source: Source, words: Iterable[re.Match[str]]) -> Iterator[Mention]:
        code: list[str] = []
        # A plain word such as `install` is not taken for the file of that name, nor is code such as `io.c`.
        for word in (word for word in words if re.search(r"[./]|^[A-Z]", word[0])):
            line = source.line_at(word.start())
            if source.family and not source.dialect.bare_paths:
                code = code or code_only(source.text, source.document.language or "").split("\n")
                if word[0] in code[line - 1]:
                    continue
            if (paths := self._files.named(source.folder, word[0])) and source.path not in paths:
                yield Mention(source.site_on(line), line, "path", paths)


def _distinct(mentions: list[Mention]) -> list[Mention]:
    found = {(mention.line, mention.paths[0]): mention for mention in reversed(mentions)}
    return sorted(found.values(), key=lambda mention: (mention.line, mention.kind))


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _paths_ending(text: str, name: str) -> Iterator[re.Match[str]]:
    found = -1
    while (found := text.find(name, found + 1)) >= 0:
        lead = _PATH_START.match(text[max(0, found - 200) : found][::-1])
        if lead and (word := _PATH.match(text, found - lead.end())) and _file_name(word[0]) == name:
            yield word
