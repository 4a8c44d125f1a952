"""Which of a commit's files an import, or a path in some text, means."""

import posixpath
import re
import sys
from bisect import bisect_left
from collections.abc import Iterable, Iterator

from gyrus_retrieve.graph.manifests import Manifests, folders_above
from gyrus_retrieve.graph.sources import Source, Sources
from gyrus_retrieve.index.corpus import Corpus
from gyrus_shared.source.facts import FILE, Key, Op, module_stem

_OWN_ROOT = re.compile(r"^[@~#$]/?(?=\w)")  # the usual spellings of "this project's source folder"
_COMPILED = re.compile(r"\.[cm]?jsx?$")  # TypeScript names the compiled file
_CRATE_ROOTS = ("lib.rs", "main.rs")
_PROGRAM_FOLDERS = ("tests", "examples", "benches", "bin")  # each file in one is a crate


class Files:
    def __init__(self, corpus: Corpus, sources: Sources) -> None:
        self._corpus, self.sources, self.manifests = corpus, sources, Manifests(sources)
        self._modules: dict[tuple[str, str, str], list[str]] = {}
        self._included: dict[Source, frozenset[str]] = {}

    def with_name(self, name: str) -> list[str]:
        return [self._corpus.paths[file] for file in self._corpus.files_named(name)]

    def in_folder(self, folder: str) -> list[str]:
        paths, prefix = self._corpus.paths, f"{folder}/" if folder else ""
        below = paths[bisect_left(paths, prefix) : bisect_left(paths, f"{folder}0")] if folder else paths
        return [path for path in below if "/" not in path[len(prefix) :]]

    def _has(self, path: str) -> bool:
        return self._corpus.file(path) is not None

    def named(self, folder: str, written: str) -> list[str]:
        """A path as written in `folder`: from there, from the root, or else the nearest files that end with it."""
        for start in (folder, ""):
            if self._has(path := posixpath.normpath(posixpath.join(start, written.lstrip("/")))):
                return [path]
        tail = re.sub(r"^[./]*/", "", written)
        return nearest(folder, _ending_with(self.with_name(tail.rpartition("/")[2]), tail))

    def module(self, source: Source, module: str) -> list[Source]:
        """The files behind an import. Empty if it comes from outside the repository."""
        key = (source.path if source.family == "rust" else source.folder), source.family, module
        if key not in self._modules:
            find = {"python": self._python, "javascript": self._script, "rust": self._rust}.get(source.family)
            self._modules[key] = (find or self._include)(source, module)
        found = (self.sources.get(path) for path in self._modules[key])
        return [each for each in found if each and each.family == source.family]

    def may_have(self, source: Source, module: str) -> bool:
        """Whether an import that leads nowhere may yet mean a file here, by a bundler's alias or a generated file."""
        tail = module.partition("/")[2]
        return module.startswith(".") or bool(tail and any(self._by_tail(source, tail)))

    def package(self, module: str) -> str | None:
        """The folder of one of Go's packages."""
        parts = module.split("/")
        for length in range(len(parts), 0, -1):
            for root in self.manifests.folders_publishing("/".join(parts[:length]), "go.mod"):
                return "/".join(filter(None, [root, *parts[length:]]))
        # With no go.mod to go by, a package's path ends with its folder's.
        tails = ("/".join(parts[start:]) for start in range(1, len(parts)) if not self.with_name("go.mod"))
        return next((tail for tail in tails if self.sources.paths_with(Key.OPENS, tail)), None)

    def included(self, source: Source) -> frozenset[str]:
        """The files that it includes, directly or not, and itself."""
        if source not in self._included:
            seen, waiting = {source.path}, [source]
            while waiting:
                including = waiting.pop()
                for base in including.facts.definitions[FILE].bases:
                    op, *operands = including.facts.expressions[base]
                    found = self.module(including, operands[0]) if op == Op.IMPORT else []
                    waiting += [each for each in found if each.path not in seen]
                    seen.update(each.path for each in found)
            self._included[source] = frozenset(seen)
        return self._included[source]

    def _first(self, source: Source, starts: Iterable[str]) -> list[str]:
        paths = (f"{posixpath.normpath(start)}{end}" for start in starts for end in source.dialect.module_files)
        return next(([path] for path in (each.removeprefix("./") for each in paths) if self._has(path)), [])

    def _include(self, source: Source, module: str) -> list[str]:
        found = (self.named(source.folder, f"{module}{ending}") for ending in source.dialect.module_files)
        return next(filter(None, found), [])

    def _by_tail(self, source: Source, tail: str) -> Iterator[tuple[str, str]]:
        """Each module whose path ends with `tail`, after the folder that it would be imported from."""
        paths = self.sources.paths_with(Key.MODULE, module_stem(tail))
        for ending in source.dialect.module_files:
            for path in _ending_with(paths, f"{tail}{ending}"):
                yield path.removesuffix(f"{tail}{ending}").rstrip("/"), path

    def _python(self, source: Source, module: str) -> list[str]:
        dots = len(module) - len(module.lstrip("."))
        tail = module[dots:].replace(".", "/")
        if dots:
            start = posixpath.normpath(posixpath.join(source.folder, *[".."] * (dots - 1), tail))
            return self._first(source, [start if tail else f"{start}/__init__"])
        # `import json` does not mean the module `json` of some package, nor a stray script of that name.
        is_standard = module.partition(".")[0] in sys.stdlib_module_names
        by_root: dict[str, str] = {}
        for root, path in self._by_tail(source, tail):
            is_package = self._has(posixpath.join(root, "__init__.py")) and root != ""
            if not is_package and (not is_standard or root in (source.folder, "")):
                by_root.setdefault(root, path)
        above = next((folder for folder in folders_above(source.folder) if folder in by_root), None)
        return nearest(source.folder, list(by_root.values())) if above is None else [by_root[above]]

    def _script(self, source: Source, module: str) -> list[str]:
        if module.startswith("."):
            starts: Iterable[str] = [posixpath.join(source.folder, module)]
        else:
            starts = self.manifests.script_paths(source.folder, module)
        found = self._first(source, (each for start in starts for each in (_COMPILED.sub("", start), start)))
        if found or not _OWN_ROOT.match(module) or re.match(r"@\w", module):
            return found
        return nearest(source.folder, [path for _, path in self._by_tail(source, _OWN_ROOT.sub("", module))])[:1]

    def _rust(self, source: Source, module: str) -> list[str]:
        """`module` is `./child`, `super`, `crate` or the name of a crate."""
        name, folder = posixpath.basename(source.path), source.folder
        is_root = name in (*_CRATE_ROOTS, "build.rs") or posixpath.basename(folder) in _PROGRAM_FOLDERS
        if module.startswith("./"):
            own = folder if is_root or name == "mod.rs" else source.path.removesuffix(".rs")
            return self._first(source, [posixpath.join(own, module), posixpath.join(folder, module)])
        if module == "super":
            parent = posixpath.dirname(folder) if name == "mod.rs" else folder
            return self._first(source, [parent]) or self._crate_root(parent)
        if module == "crate":
            is_module = name == "mod.rs" or bool(self._first(source, [folder]))
            found = (self._crate_root(each) for each in folders_above(folder))
            return [source.path] if is_root and not is_module else next(filter(None, found), [])
        roots = self.manifests.folders_publishing(module, "Cargo.toml")
        return [path for root in roots[:1] for path in self._crate_root(posixpath.join(root, "src"))]

    def _crate_root(self, folder: str) -> list[str]:
        return [path for name in _CRATE_ROOTS if self._has(path := posixpath.join(folder, name))][:1]


def _ending_with(paths: Iterable[str], tail: str) -> list[str]:
    return [path for path in paths if f"/{path}".endswith(f"/{tail}")]


def nearest(folder: str, paths: list[str]) -> list[str]:
    """Those that share the most folders with `folder`."""
    shared = [len(posixpath.commonpath([folder, path])) for path in paths] if len(paths) > 1 else [0] * len(paths)
    most = max(shared, default=0)
    return [path for path, length in zip(paths, shared, strict=True) if length == most]
