"""What a repository or a folder says that it is for."""

import re
from collections.abc import Iterator
from itertools import islice

from gyrus_retrieve.overview.tree import Tree
from gyrus_shared.messages.overview import Purpose
from gyrus_shared.source.documents import Document

READ_CHARS = 20_000
PARAGRAPH_CHARS = 500
ENOUGH_CHARS = 200  # a shorter opening is a slogan, and the next paragraph is given too
LEAST_LETTERS = 15

_README = re.compile(r"(?i)readme(?:\.(?:md|markdown|mdx|rst|txt|adoc|org))?")
_PACKAGE_FILES = ("__init__.py", "doc.go", "lib.rs", "mod.rs", "package-info.java")
_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "composer.json", "pubspec.yaml")

_NO_PROSE = re.compile(  # front matter, comments, code, headings, link targets, directives and tables
    r"\A---\n(?s:.*?)\n---$|<!--(?s:.*?)(?:-->|\Z)|^ *+(```|~~~)(?s:.*?)(?:^ *+\1|\Z)|<h\d(?s:.{0,500}?)</h\d>"
    r"|^.++\n *+[-=~^*]{3,}+ *+$|^ *+(?:#{1,6} |=++ |[-=~^*]{3,}+$|\[[^]\n]++\]: |\|).*+|^\.\. .*+(?>\n .*+)*+"
    r"|(?<=\n\n)(?: {4}|\t)\s*+[\"(].*+",  # and a motto
    re.MULTILINE,
)
_PARAGRAPH = re.compile(r"(?m)^.*\S.*+(?>\n.*\S.*+)*+")
_PICTURE = re.compile(r"!\[[^][]*+\](?:\([^()]*+\)|\[[^][]*+\])?")
_LINK = re.compile(r"\[([^][]*+)\](?:\([^()]*+\)|\[[^][]*+\])|<a\b[^<>]*+>([^<>]*+)</a>|`([^`<]++)(?:<[^<>]*+>)?`_")
_SHORT_LINK = re.compile(r"\[([^][]++)\]")  # if its target is given elsewhere
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*+>|\*\*|^ *+> ?|\[![A-Z]++\]", re.MULTILINE)
_OWN_WORDS = re.compile(
    r'(?m)^(?:"""|//! ?|// (?=Package )|/\*\*\n \* )(?P<text>(?>(?!"""|\*/|\n\W*\n|\n\w+ \w+$)[\s\S])++)'
)
_DESCRIPTION = re.compile(r'(?m)^\s{0,4}"?description"? ?[:=] ?"?(?P<text>[^"\n]++)')


def readme_of(tree: Tree) -> Document | None:
    """Forges also look in two folders for that of a repository."""
    trees = [tree] if tree.folder else [tree, Tree(tree.corpus, ".github"), Tree(tree.corpus, "docs")]
    files = (file for each in trees for name, file in each.own_files.items() if _README.fullmatch(name))
    return next((tree.corpus.document(file) for file in files if tree.corpus.span(file)), None)


def purpose_of(tree: Tree) -> list[Purpose]:
    """The README's first prose, or else a package's comment, or else a manifest's description."""
    if (readme := readme_of(tree)) and (paragraphs := list(islice(_prose(readme), 2))):
        leads_to_a_list = paragraphs[-1].text.endswith(":")
        return paragraphs[:1] if len(paragraphs[0].text) >= ENOUGH_CHARS or leads_to_a_list else paragraphs
    for names, pattern in ((_PACKAGE_FILES, _OWN_WORDS), (_MANIFESTS, _DESCRIPTION)):
        for file in (tree.own_files[name] for name in names if name in tree.own_files):
            if found := pattern.search(tree.corpus.text(file)[:READ_CHARS]):
                return [_purpose(tree.corpus.paths[file], found, re.sub(r"\n *(?://!?|\*)", " ", found["text"]))]
    return []


def _prose(readme: Document) -> Iterator[Purpose]:
    text = _NO_PROSE.sub(lambda found: "\n" * found[0].count("\n"), readme.text[:READ_CHARS])
    whole = readme.text.lower()
    for paragraph in _PARAGRAPH.finditer(text):
        written = _PICTURE.sub("", paragraph[0])
        # A row of links or a list of contents is no prose, and neither is a drawing.
        own = _MARKUP.sub("", _LINK.sub("", written))
        letters = sum(1 if each.isascii() else 2 for each in own if each.isalpha())
        if letters >= max(LEAST_LETTERS, len("".join(own.split())) / 2) and not re.match(
            r"\s*(?:[-*+$]|\d[\d.]*) ", own
        ):
            plain = _LINK.sub(lambda link: link[1] or link[2] or link[3] or "", written)
            plain = _SHORT_LINK.sub(lambda link: link[1] if f"\n{link[0].lower()}:" in whole else link[0], plain)
            yield _purpose(readme.path, paragraph, _MARKUP.sub("", plain))


def _purpose(path: str, found: re.Match[str], text: str) -> Purpose:
    line, text = found.string.count("\n", 0, found.start()) + 1, " ".join(text.split())
    clipped = text if len(text) <= PARAGRAPH_CHARS else f"{text[:PARAGRAPH_CHARS]}…"
    return Purpose(file=path, line=line, end_line=line + found[0].rstrip().count("\n"), text=clipped)
