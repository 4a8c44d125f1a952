"""How a project is built and tested: its own tasks, the usual commands for its build files, and where it says more."""

import posixpath
import re
from collections.abc import Iterator

from gyrus_retrieve.graph.manifests import folders_above
from gyrus_retrieve.overview.purpose import readme_of
from gyrus_retrieve.overview.tree import Tree
from gyrus_shared.messages.overview import BuildStep
from gyrus_shared.source.documents import Document

DETAIL_CHARS = 80
MAX_HEADINGS = 4  # of one document

# By a build file's name: each command, and what the file must mention for it to apply.
_USUAL: dict[str, dict[str, str]] = {
    "pyproject.toml": {"pip install -e .": "[build-system]", "pytest": "pytest", "tox": "[tool.tox"},
    "setup.py": {"pip install -e .": ""},
    "requirements.txt": {"pip install -r requirements.txt": ""},
    "pytest.ini": {"pytest": ""},
    "tox.ini": {"tox": "[tox]", "pytest": "[pytest]"},
    "noxfile.py": {"nox": ""},
    "manage.py": {"python manage.py test": "django"},
    "go.mod": {"go build ./... && go test ./...": ""},
    "Cargo.toml": {"cargo build && cargo test": ""},
    "CMakeLists.txt": {"cmake -B build && cmake --build build": "project(", "ctest --test-dir build": "enable_testing"},
    "configure.ac": {"autoreconf -i && ./configure && make": "", "make check": "AM_INIT_AUTOMAKE"},
    "meson.build": {"meson setup build && meson test -C build": "project("},
    "MODULE.bazel": {"bazel test //...": ""},
    "pom.xml": {"mvn verify": ""},
    "build.gradle": {"gradle build": ""},
    "build.gradle.kts": {"gradle build": ""},
    "build.sbt": {"sbt test": ""},
    "Gemfile": {"bundle install": "", "bundle exec rspec": "rspec"},
    "composer.json": {"composer install": "", "vendor/bin/phpunit": "phpunit"},
    "Package.swift": {"swift build && swift test": ""},
    "pubspec.yaml": {"flutter test": "flutter_test:", "dart test": " test:"},
    "mix.exs": {"mix deps.get && mix test": ""},
    "build.zig": {"zig build": "", "zig build test": '"test"'},
    "Dockerfile": {"docker build .": ""},
    "docker-compose.yml": {"docker compose up": ""},
    "compose.yaml": {"docker compose up": ""},
}
_MAKEFILES = ("Makefile", "makefile", "GNUmakefile")
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_PIPELINES = (".gitlab-ci.yml", ".circleci/config.yml", "Jenkinsfile", "azure-pipelines.yml")
_MAIN_TASKS = frozenset({"all", "install", "build", "test", "check", "lint", "run", "start", "dev"})

_GUIDE = re.compile(r"(?i)(?:contributing|install|building|hacking|development)(?:\.(?:md|rst|txt))?")
_HEADING = re.compile(r"(?i)\b(?:build|compil|install|test|develop|getting started|quick ?start|set ?up)")
_TASK = re.compile(r"\w[\w:-]*")


def build_steps(tree: Tree) -> list[BuildStep]:
    """Of the nearest folder, at or above this one, that has any."""
    for folder in folders_above(tree.folder):
        project = Tree(tree.corpus, folder)
        tasks, usual = list(_tasks(project)), list(_usual(project))
        if tasks or usual or not folder:
            main = [task for task in tasks if task.command.rpartition(" ")[2] in _MAIN_TASKS]
            return [*main, *usual, *_guides(project), *_pipelines(project), *(t for t in tasks if t not in main)]
    return []


def _tasks(project: Tree) -> Iterator[BuildStep]:
    locked = (Tree(project.corpus, folder).own_files for folder in folders_above(project.folder))
    for name in (name for name in (*_MAKEFILES, "package.json") if name in project.own_files):
        document = project.corpus.document(project.own_files[name])
        runner = "make"
        if name == "package.json":
            runner = (
                next((_LOCK_FILES[each] for files in locked for each in _LOCK_FILES if each in files), "npm") + " run"
            )
        for line, piece in zip(document.starts, document.pieces, strict=False):
            task = piece.symbol.removeprefix("scripts.")
            if piece.head and (piece.kind == "rule" or task != piece.symbol) and _TASK.fullmatch(task):
                how = piece.text.partition("##" if piece.kind == "rule" else '":')[2].partition("\n")[0].strip(' ",')
                yield BuildStep(file=document.path, line=line, command=f"{runner} {task}", how=how[:DETAIL_CHARS])


def _usual(project: Tree) -> Iterator[BuildStep]:
    given = set()
    for name in (name for name in _USUAL if name in project.own_files):
        file = project.own_files[name]
        text = project.corpus.text(file).lower()
        for command, sign in _USUAL[name].items():
            if (at := text.find(sign.lower())) >= 0 and command not in given:
                given.add(command)
                line = text.count("\n", 0, at) + 1
                yield BuildStep(file=project.corpus.paths[file], line=line, command=command, how="usual for this file")


def _guides(project: Tree) -> Iterator[BuildStep]:
    if readme := readme_of(project):
        yield from list(_headings(readme))[:MAX_HEADINGS]
    for name, file in project.own_files.items():
        if _GUIDE.fullmatch(name):
            yield BuildStep(file=project.corpus.paths[file], line=1, command="", how="a guide")


def _headings(document: Document) -> Iterator[BuildStep]:
    """The words in a title's badges, such as "Build Status", do not count."""
    for line, piece in zip(document.starts, document.pieces, strict=False):
        if piece.head and _HEADING.search(piece.symbol.partition("![")[0]):
            yield BuildStep(file=document.path, line=line, command="", how=piece.symbol[:DETAIL_CHARS])


def _pipelines(project: Tree) -> Iterator[BuildStep]:
    """Of a folder of workflows, those whose names suggest that they build or test."""
    workflows = Tree(project.corpus, posixpath.join(project.folder, ".github/workflows"))
    names = [name for name in workflows.own_files if re.search(r"(?i)\bci\b|test|build|main", name)]
    paths = [posixpath.join(workflows.folder, name) for name in (names or list(workflows.own_files))[:MAX_HEADINGS]]
    for path in filter(project.document, [*paths, *(posixpath.join(project.folder, name) for name in _PIPELINES)]):
        yield BuildStep(file=path, line=1, command="", how="continuous integration")
