"""The manual leads nowhere that does not exist, and leaves out nothing that Gyrus offers."""

import re

import typer

from gyrus_cli.main import create_app
from gyrus_shared.settings import Settings
from gyrus_shared.tools.catalogue import TOOLS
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
    assert [name for name in Settings.model_fields if f"`GYRUS_{name.upper()}`" not in page] == []


def test_every_tool_is_explained():
    page = PAGES[CHECKOUT / "docs/mcp.md"]
    assert [name for name in TOOLS if f"| `{name}` |" not in page] == []


def test_every_command_is_mentioned():
    def is_mentioned(*words):
        """In full, or by its last words on a page whose table is headed by the first."""
        in_full = f"gyrus {' '.join(words)}" in MANUAL
        short = re.compile(rf"`{' '.join(words[1:])}[ `]")
        return in_full or any(f"| `gyrus {words[0]}` |" in text and short.search(text) for text in PAGES.values())

    assert [words for words in commands(typer.main.get_command(create_app())) if not is_mentioned(*words)] == []
