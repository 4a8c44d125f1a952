"""The manual leads nowhere that does not exist, and leaves out nothing that Gyrus offers."""

import os
import re

import typer

from gyrus_cli.main import create_app
from gyrus_shared.settings import Settings
from tests.doc_tables import PLACE, TABLES, with_current_tables
from tests.harness import CHECKOUT

PAGES = {path: path.read_text() for path in [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")]}
MANUAL = "\n".join(PAGES.values())
SOURCE_FOLDERS = ("benchmarks", "cli", "deploy", "services", "shared")


def anchors(page):
    prose = re.sub(r"(?s)```.*?```", "", PAGES[page])
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.+)", prose)}


def leads_somewhere(folder, link):
    path, _, anchor = link.partition("#")
    target = (folder / path).resolve()
    return target.exists() and (not anchor or anchor in anchors(target))


def commands(group, above=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield from commands(command, (*above, name)) if hasattr(command, "list_commands") else [(*above, name)]


def unknown_words(command, line):
    """The subcommand or the options of a command line that Gyrus lacks. Placeholders are in capitals."""
    words = line.split()
    while hasattr(command, "list_commands") and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        name = words.pop(0)
        if name not in command.list_commands(None):
            return [name]
        command = command.get_command(None, name)
    known = {"--help", *(option for each in command.params for option in each.opts + each.secondary_opts)}
    return [option for option in re.findall(r"(?<!\S)--?[a-zA-Z][a-z-]*", " ".join(words)) if option not in known]


def test_every_link_leads_somewhere():
    links = [(page, link) for page, text in PAGES.items() for link in re.findall(r"\]\((?!https?:)(.+?)\)", text)]
    assert links
    broken = [
        (page.name, link)
        for page, link in links
        if not leads_somewhere(page.parent, page.name + link if link.startswith("#") else link)
    ]
    assert broken == []


def test_every_path_that_the_manual_cites_exists():
    cited = re.findall(rf"(?<![\w/])(?:{'|'.join(SOURCE_FOLDERS)}|tests)/[\w./*-]*[\w/]", MANUAL)
    assert cited
    assert [path for path in cited if not any(CHECKOUT.glob(path))] == []


def test_every_page_that_the_source_names_exists():
    files = [path for folder in SOURCE_FOLDERS for path in (CHECKOUT / folder).rglob("*")]
    texts = [path.read_text() for path in [*files, *CHECKOUT.glob("*.yml")] if path.suffix in (".py", ".js", ".yml")]
    # A quoted path, or one that a colon follows, is data about some other repository.
    named = re.findall(r"""(?<![\w/"'])docs/[\w-]+\.md(?:#[\w-]+)?(?!:)""", "\n".join(texts))
    assert named
    assert [link for link in named if not leads_somewhere(CHECKOUT, link)] == []


def test_every_setting_is_explained():
    page = PAGES[CHECKOUT / "docs/configuration.md"]
    assert [name for name in Settings.model_fields if not re.search(rf"`GYRUS_{name.upper()}[`=]", page)] == []


def test_the_generated_tables_are_current():
    """UPDATE_GOLDEN=1 rewrites them."""
    current = {path: with_current_tables(text) for path, text in PAGES.items()}
    outdated = [path for path, text in current.items() if text != PAGES[path]]
    if os.environ.get("UPDATE_GOLDEN"):
        for path in outdated:
            path.write_text(current[path])
    assert [path.name for path in outdated if path.read_text() != current[path]] == []


def test_every_generated_table_is_on_a_page():
    assert set(PLACE.findall(MANUAL)) == set(TABLES)


def test_every_command_is_mentioned():
    def is_mentioned(*words):
        """In full, or by its last words on a page that names its group."""
        in_full = f"gyrus {' '.join(words)}" in MANUAL
        short = re.compile(rf"`{' '.join(words[1:])}[ `]")
        return in_full or any(f"gyrus {words[0]}" in text and short.search(text) for text in PAGES.values())

    assert [words for words in commands(typer.main.get_command(create_app())) if not is_mentioned(*words)] == []


def test_every_command_and_option_that_the_manual_shows_exists():
    root = typer.main.get_command(create_app())
    lines = re.findall(r"(?m)(?:^|`|\$\()gyrus ([^`#|)\n]+)", MANUAL)
    assert lines
    assert [(line, unknown) for line in lines if (unknown := unknown_words(root, line))] == []
