"""An answer's Markdown as a tree."""

import random

import pytest

from gyrus_gateway.formatting import GrowingText, blocks_of
from gyrus_shared.messages.writer import Answer, Citation


def drawn(text, *cited):
    """The tree in one line. Each of `cited` is the place of a citation."""
    citations = [Citation(text=text[start:end], start=start, end=end) for start, end in cited]

    def draw(node):
        inside = node.text + "".join(map(draw, node.children))
        return inside if node.tag == "text" else f"{node.tag}{node.citations or ''}({inside})"

    return "".join(map(draw, blocks_of(Answer(answer=text, outcome="complete", citations=citations))))


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("<b>x</b> &lt;", "p(<b>x</b> &lt;)"),
        ("[run](javascript:go) [here](/ask)", "p([run](javascript:go) [here](/ask))"),
        ("![alt](https://example.invalid/a.png)", "p(image(alt))"),
        ("__init__ is **run**", "p(__init__ is strong(run))"),
        ("[1]: https://example.invalid", "p([1]: https://example.invalid)"),
        ("| a |\n|-|\n| `x | y` |", "table(thead(tr(th(a)))tbody(tr(td(code(x | y)))))"),
        ("```py\n`a|b`\n```", "pre(`a|b`\n)"),
        ("\u2e020\u2e03 and \u2e027\u2e03", "p(\u2e020\u2e03 and \u2e027\u2e03)"),
    ],
)
def test_text_stays_what_it_was(text, tree):
    assert drawn(text) == tree


def test_a_citation_is_found_by_its_place_and_not_by_its_spelling():
    assert drawn("😀 argv[1] **is.**[1]", (17, 20)) == "p(😀 argv[1] strong(is.)citation[0]([1]))"


def test_brackets_with_two_citations_are_one_node():
    assert drawn("[1:7, 99]", (0, 9), (0, 9)) == "p(citation[0, 1]([1:7, 99]))"


@pytest.mark.parametrize("text", [">" * 3000 + " deep", "*a " * 1500 + "deep" + " a*" * 1500, "- " * 3000 + "deep"])
def test_deep_nesting_is_left_as_text(text):
    assert drawn(text) == f"p({text})"


@pytest.mark.parametrize("seed", range(20))
def test_a_streamed_text_ends_as_the_whole_one(seed):
    rng = random.Random(seed)
    parts = ["word ", "**b** ", "\n", "\n\n", "\r\n", "1. ", "- ", "# ", "> ", "```\n", "| `a|b` |\n|-|\n", "    "]
    text, growing, blocks = "".join(rng.choices(parts, k=60)), GrowingText(), []
    for start in range(0, len(text), 7):
        update = growing.add(text[start : start + 7])
        blocks[update.start :] = update.blocks
    assert blocks == blocks_of(Answer(answer=text, outcome="complete"))
