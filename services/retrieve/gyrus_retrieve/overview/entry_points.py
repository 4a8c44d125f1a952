"""Where a folder's programs start, and where its libraries are entered."""

import posixpath
import re
from collections.abc import Iterator

import numpy as np

from gyrus_retrieve.graph import Graph, Site
from gyrus_retrieve.overview.tree import Tree, files_in
from gyrus_shared.messages.overview import EntryPoint
from gyrus_shared.search.terms import hashed, terms_of
from gyrus_shared.source.pieces import Piece
from gyrus_shared.source.roles import Role

MAX_READ = 30  # files of each kind, the outermost first

_SCRIPTS_TABLE = re.compile(
    r"(?m)(?<=^scripts\.).*+|^\[(?:project\.(?:gui-)?scripts|tool\.poetry\.scripts)\].*+\n(?>(?!\[).*+\n)*+"
)
_SCRIPTS_LIST = re.compile(r"""console_scripts["']?\s*+[:=]\s*+(?:\[[^]]*+|(?>\S.*+\n\s++)*+.*+)""")
_SCRIPT = re.compile(r"""(?P<name>[\w.-]++)["']? *+= *+["']?(?P<module>[\w.]++):(?P<function>[\w.]++)""")
_PACKAGE_ENTRY = re.compile(r'"(?P<field>bin|main|module|start)"\s*+:\s*+(?P<value>"[^"\n]*+"|\{[^{}]*+\})')
_SCRIPT_FILE = re.compile(r"(?P<path>[\w@./-]+?)(?:\.[cm]?[jt]sx?)?\"")
_BUILT = re.compile(r"^(?:dist|build|lib|out)/(?:(?:esm?|cjs|src)/)?")
_GUARD = re.compile(r"""(?m)^if __name__ == ["']__main__["']""")

_STEMS = ("index", "main", "app", "server", "cli")
_USUAL_NAMES = {
    "__main__.py": "run by python -m",
    **dict.fromkeys(("manage.py", "wsgi.py", "asgi.py", "Program.cs", "config.ru"), "by its name"),
    **{f"{stem}.{end}": "by its name" for stem in _STEMS for end in ("ts", "tsx", "js", "jsx", "mjs", "py", "php")},
    **dict.fromkeys(("main.c", "main.cc", "main.cpp", "main.m"), "by its name"),  # a macro may hide the function
    **dict.fromkeys(("__init__.py", "lib.rs", "mod.rs", "root.zig", "init.lua"), "the top of a package"),
}


def entry_points(tree: Tree, graph: Graph) -> list[EntryPoint]:
    """What manifests declare, then the `main` functions, then files whose names are usual for one."""
    found: dict[str, EntryPoint] = {}
    declared = (*_python_commands(tree, graph), *_package_entries(tree), *_crates(tree))
    for entry in (*declared, *_programs(tree, graph), *_by_name(tree)):
        found.setdefault(entry.file, entry)
    return list(found.values())


def _python_commands(tree: Tree, graph: Graph) -> Iterator[EntryPoint]:
    corpus = tree.corpus
    for manifest in _named(tree, "pyproject.toml", "setup.py", "setup.cfg"):
        text = corpus.text(manifest)
        for script in _SCRIPT.finditer("\n".join(_SCRIPTS_TABLE.findall(text) + _SCRIPTS_LIST.findall(text))):
            module = script["module"].replace(".", "/")
            files = corpus.files_ending(f"{module}.py") or corpus.files_ending(f"{module}/__init__.py")
            if path := next((corpus.paths[file] for file in files if file in tree.span), None):
                how = f"the command {script['name']}"
                source = graph.sources[path]
                sites = (Site(source, n) for n, piece in enumerate(source.pieces) if piece.symbol == script["function"])
                yield next((_at(site, how) for site in sites), EntryPoint(file=path, line=1, how=how))


def _package_entries(tree: Tree) -> Iterator[EntryPoint]:
    """A package.json mostly names built files, whose sources lie under `src`."""
    for manifest in _named(tree, "package.json"):
        folder = posixpath.dirname(tree.corpus.paths[manifest])
        for entry in _PACKAGE_ENTRY.finditer(tree.corpus.text(manifest)):
            for written in (posixpath.normpath(each["path"]) for each in _SCRIPT_FILE.finditer(entry["value"])):
                stems = (posixpath.join(folder, stem) for stem in (_BUILT.sub("src/", written), written))
                paths = (stem + end for stem in stems for end in (".ts", ".tsx", ".js", ".mjs", ".cjs", ""))
                if path := next(filter(tree.document, paths), None):
                    yield EntryPoint(file=path, line=1, how=f"`{entry['field']}` in package.json")


def _crates(tree: Tree) -> Iterator[EntryPoint]:
    """Cargo finds a package's program and library by these names."""
    for manifest in _named(tree, "Cargo.toml"):
        for name, how in (("src/main.rs", "a crate's program"), ("src/lib.rs", "a crate's library")):
            path = posixpath.join(posixpath.dirname(tree.corpus.paths[manifest]), name)
            if (file := tree.corpus.file(path)) is not None and tree.is_subject[file]:
                yield EntryPoint(file=path, line=1, how=how)


def _programs(tree: Tree, graph: Graph) -> Iterator[EntryPoint]:
    """First those in a file named for `main`, and those with many files beside them, unlike a small tool."""
    corpus = tree.corpus
    mains = corpus.find("defined", [hashed("main"), hashed("Main")]).texts
    with_name = corpus.find("used", [hashed("__name__")]).texts
    guards = np.intersect1d(with_name, corpus.find("terms", terms_of("main")).texts)
    files = {file for file in corpus.file_of[[*mains, *guards]].tolist() if tree.is_subject[file]}
    files = {file for file in files if posixpath.basename(corpus.paths[file]) != "build.rs"}  # Cargo's build script

    def order(file: int) -> tuple[bool, int, int]:
        folder, name = posixpath.split(corpus.paths[file])
        return "main" not in name.lower(), -len(files_in(corpus, folder)), file

    for file in sorted(files, key=order)[:MAX_READ]:
        document = corpus.document(file)
        if places := [place for place, piece in enumerate(document.pieces) if _is_main(piece)]:
            yield _at(Site(graph.sources.numbered(file), places[0]), "a program's main function")
        elif guard := _GUARD.search(document.text):
            yield EntryPoint(file=document.path, line=guard.string.count("\n", 0, guard.start()) + 1, how="a script")


def _is_main(piece: Piece) -> bool:
    is_constructor = f".{piece.symbol}".endswith(".Main.Main")
    return piece.head and piece.name in ("main", "Main") and piece.kind in ("function", "method") and not is_constructor


def _by_name(tree: Tree) -> Iterator[EntryPoint]:
    """Only the outermost, since `index.ts` and `__init__.py` are in every folder."""
    corpus = tree.corpus
    files = [file for file in _named(tree, *_USUAL_NAMES) if tree.is_subject[file] and corpus.span(file)]
    for path in (corpus.paths[file] for file in files):
        if path.count("/") == corpus.paths[files[0]].count("/"):
            yield EntryPoint(file=path, line=1, how=_USUAL_NAMES[posixpath.basename(path)])


def _named(tree: Tree, *names: str) -> list[int]:
    """Those of the project itself, the outermost first."""
    corpus = tree.corpus
    found = (file for file in corpus.find_files(list(map(hashed, names))).texts.tolist() if file in tree.span)
    own = (file for file in found if tree.is_subject[file] or corpus.role(file) == Role.BUILD)
    files = (file for file in own if posixpath.basename(corpus.paths[file]) in names)
    return sorted(files, key=lambda file: (corpus.paths[file].count("/"), file))[:MAX_READ]


def _at(site: Site, how: str) -> EntryPoint:
    return EntryPoint(file=site.path, line=site.name_line, symbol=site.symbol, how=how)
