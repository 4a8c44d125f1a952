"""Vue, Svelte and Astro files as scripts that the TypeScript grammar can read. Every line keeps its number."""

import re
from collections.abc import Iterator

_PARTS = re.compile(
    r"\A\s*+---\n(?P<front>(?s:.*?))^---$|<!--(?s:.*?)(?:-->|\Z)|<style\b(?s:.*?)(?:</style>|\Z)"
    r"""|<script(?=[\s>])(?P<attributes>(?>"[^"]*+"|'[^']*+'|[^<>"'])*+)(?<!/)>(?P<script>(?s:.*?))(?:</script>|\Z)""",
    re.MULTILINE,
)
_DATA = re.compile(r"""type=["'][^"']*(?:json|template|importmap)""")
_TAG = r"<(?P<tag>[A-Z][\w.]*+|[a-z]++(?>-[a-z\d]++)++)"
_IN_VUE = re.compile(
    rf"""{_TAG}|\{{\{{(?P<code>(?>[^{{}}]|\{{[^{{}}]*+\}})*+)\}}\}}"""
    r"""|(?<=\s)(?:(?P<event>@|v-on:)|:|v-)[\w:.\[\]-]*+="(?P<value>[^"]*+)\""""
)
_IN_BRACES = re.compile(rf"{_TAG}|\{{(?P<code>(?>[^{{}}]|\{{(?>[^{{}}]|\{{[^{{}}]*+\}})*+\}})*+)\}}")
# Strings, keys, attributes and the text between tags hold no names.
_NAME = re.compile(
    r""""[^"\n]*+"|'[^'\n]*+'|(?<=[\w"}])>[^<>{}()=]*+(?=<)|</?[a-z]\w*+|</\w++"""
    r"""|(?<![\w$.#/:@-])(?P<name>[A-Za-z_$][\w$]*+(?>\??\.[A-Za-z_$][\w$]*+)*+)(?![:-]|=[{"])(?P<call>\()?"""
)
_KEYWORD = re.compile(
    r"(?:as|async|await|break|case|catch|class|const|continue|default|delete|do|else|export|false|finally|for|function"
    r"|if|import|in|instanceof|let|new|null|of|return|switch|this|throw|true|try|typeof|var|void|while|with|yield)\b"
)


def scripts_of(text: str) -> str:
    return "".join(part if is_script else _newlines(part) for part, is_script in _split(text))


def with_template_uses(text: str, *, is_vue: bool) -> str:
    """The scripts, and a statement for each name in the template. That always parses, unlike what surrounds it."""
    # Without `setup`, a Vue template sees the members of the component, and not the names of its script.
    owner = "this." if is_vue and not re.search(r"<script\b[^<>]*\ssetup\b", text) else ""
    pattern = _IN_VUE if is_vue else _IN_BRACES
    return "".join(part if is_script else _uses(part, pattern, owner) for part, is_script in _split(text))


def _split(text: str) -> Iterator[tuple[str, bool]]:
    """Markup and scripts. Styles, comments and data leave only their line breaks."""
    done = 0
    for part in _PARTS.finditer(text):
        yield text[done : part.start()], False
        group, done = "front" if part["front"] else "script", part.end()
        if part[group] and not _DATA.search(part["attributes"] or ""):
            before, after = text[part.start() : part.start(group)], text[part.end(group) : done]
            yield f"{_newlines(before)}{part[group]}{_newlines(after)}", True
        else:
            yield _newlines(part[0]), True
    yield text[done:], False


def _uses(markup: str, pattern: re.Pattern[str], owner: str) -> str:
    statements, done = [], 0
    for start, statement in _statements(markup, pattern, owner):
        statements += ["\n" * markup.count("\n", done, start), f";{statement};"]
        done = start
    return "".join(statements) + _newlines(markup[done:])


def _statements(markup: str, pattern: re.Pattern[str], owner: str) -> Iterator[tuple[int, str]]:
    for found in pattern.finditer(markup):
        if found["tag"]:
            yield found.start(), "".join(word[0].upper() + word[1:] for word in found["tag"].split("-")) + "()"
            continue
        group = "value" if found["code"] is None else "code"
        for use in _NAME.finditer(markup, *found.span(group)):
            if use["name"] and not _KEYWORD.match(use["name"]):
                is_handler = bool(found.groupdict().get("event")) and use["name"] == found[group].strip()
                is_called = use["call"] or is_handler or markup[use.start() - 1] == "<"
                yield use.start(), f"{owner}{use['name']}{'()' if is_called else ''}"


def _newlines(text: str) -> str:
    return "\n" * text.count("\n")
