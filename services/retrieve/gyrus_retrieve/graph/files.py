"""Which of a commit's files an import, or a path in some text, means."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Mapping
from functools import cached_property

from gyrus_retrieve.graph.dialects import Dialect
from gyrus_retrieve.graph.sources import Source
from gyrus_retrieve.index.corpus import Corpus

_OWN_ROOT = re.compile(r"^(?:[@~#]|crate)/")  # the usual spellings of "this project's source folder"


class Files:
    def __init__(self, corpus: Corpus, sources: Mapping[str, Source]) -> None:
        self._corpus, self.sources = corpus, sources
        self._modules: dict[tuple[str, str | None, str], list[str]] = {}
        self._included: dict[str, frozenset[str]] = {}

    def with_name(self, name: str) -> list[str]:
        """Files or, for a name that ends with a slash, the folders that hold files."""
        if name.endswith("/"):
            return [f"{folder}/" for folder in self._folders if folder == name[:-1] or folder.endswith(f"/{name[:-1]}")]
        return [self._corpus.paths[file] for file in self._corpus.files_named(name)]

    @cached_property
    def _folders(self) -> list[str]:
        return list(dict.fromkeys(path.rpartition("/")[0] for path in self._corpus.paths))

    def _has(self, path: str) -> bool:
        return self._corpus.file(path) is not None

    def _in_folder(self, folder: str) -> list[str]:
        paths, prefix = self._corpus.paths, f"{folder}/" if folder else ""
        below = paths[bisect_left(paths, prefix) : bisect_left(paths, f"{folder}0")] if folder else paths
        return [path for path in below if "/" not in path[len(prefix) :]]

    def named(self, folder: str, written: str) -> list[str]:
        """A path as written in `folder`: from there, from the root, or else the nearest files that end with it."""
        for start in (folder, ""):
            if self._has(path := posixpath.normpath(posixpath.join(start, written.lstrip("/")))):
                return [path]
        return self._ending_with(folder, re.sub(r"^[./]*/", "", written))

    def module(self, source: Source, module: str) -> list[str]:
        """The files behind an import. Empty if it comes from outside the repository."""
        key = (source.path if source.family == "rust" else source.folder), source.family, module
        if key not in self._modules and source.lexer:
            found = self._module(source, source.lexer.dialect, module)
            self._modules[key] = [p for p in found if p in self.sources and self.sources[p].family == source.family]
        return self._modules.get(key, [])

    def included(self, source: Source) -> frozenset[str]:
        """The files whose names it takes in wholesale, directly or not."""
        if source.path not in self._included:
            seen, waiting = {source.path}, [source]
            while waiting:
                including = waiting.pop()
                for module in (found.module for found in including.imports if found.name == "*"):
                    waiting += [self.sources[path] for path in self.module(including, module) if path not in seen]
                    seen.update(self.module(including, module))
            self._included[source.path] = frozenset(seen)
        return self._included[source.path]

    def _module(self, source: Source, dialect: Dialect, module: str) -> list[str]:
        if dialect.module_roots:
            return self._under_root(*dialect.module_roots, module)
        path = _as_path(source, dialect, module)
        if dialect.family == "javascript":
            path = re.sub(r"\.[cm]?jsx?$", "", path)  # TypeScript names the compiled file
        is_relative = path.startswith(".")
        if is_relative or dialect.family != "javascript":
            beside = posixpath.normpath(posixpath.join(source.folder, path))
            shadowless = dialect.family == "python" and not is_relative and self._is_package(source.folder)
            for ending in () if shadowless else dialect.module_files:
                if found := self._exactly(f"{beside}{ending}".removeprefix("./")):
                    return found
        if (is_relative and dialect.reach == "file") or (dialect.family == "javascript" and "/" not in path):
            return []
        tail = _OWN_ROOT.sub("", re.sub(r"^[./]*/", "", path))
        for ending in dialect.module_files:
            found = self._ending_with(source.folder, f"{tail}{ending}")
            if dialect.family == "python":  # `import json` does not mean the module `json` of some package
                found = [path for path in found if not self._is_package(path.removesuffix(f"{tail}{ending}"))]
            if found:
                return [file for path in found for file in self._exactly(path)]
        return []

    def _is_package(self, folder: str) -> bool:
        return self._has(posixpath.join(folder, "__init__.py"))

    def _exactly(self, path: str) -> list[str]:
        if path.endswith("/"):
            return self._in_folder(path[:-1])
        return [path] if self._has(path) else []

    def _ending_with(self, folder: str, tail: str) -> list[str]:
        name = re.sub(r".*/(?=.)", "", tail)
        found = [path for path in self.with_name(name) if f"/{path}".endswith(f"/{tail}")]
        shared = [len(posixpath.commonpath([folder, path.lstrip("/")])) for path in found]
        most = max(shared, default=0)
        return [path for path, length in zip(found, shared, strict=True) if length == most]

    def _under_root(self, file_name: str, pattern: str, module: str) -> list[str]:
        roots = [self.sources[path] for path in self.with_name(file_name) if path in self.sources]
        for root in reversed(roots):
            if (name := re.search(pattern, root.text, re.MULTILINE)) and f"{module}/".startswith(f"{name[1]}/"):
                folder = f"{root.folder}{module.removeprefix(name[1])}".strip("/")
                if found := self._in_folder(folder):
                    return found
        # With no root to go by, a module's path ends with its folder's.
        tails = (module.split("/", parts)[-1] for parts in range(1, module.count("/") + 1) if not roots)
        return next(filter(None, map(self._in_folder, tails)), [])


def _as_path(source: Source, dialect: Dialect, module: str) -> str:
    if dialect.module_separator == "/" or "/" in module or module.endswith(".php"):
        return module
    dots = len(module) - len(module.lstrip("."))
    parts = module[dots:].split(dialect.module_separator)
    if dialect.family == "rust":
        # A module's children lie in a folder of its name, unless its file stands for the folder that it is in.
        stem = posixpath.basename(source.path).removesuffix(".rs")
        own = ["."] if stem in ("mod", "lib", "main") else [".", stem]
        if parts[0] in ("self", "super"):
            parts = [*own, *(".." if part == "super" else part for part in parts if part != "self")]
        elif parts == ["crate"]:
            parts = ["src"]
    return "/".join([*([".", *[".."] * (dots - 1)] if dots else []), *parts])
