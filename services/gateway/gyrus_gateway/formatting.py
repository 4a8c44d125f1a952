"""An answer's Markdown as a tree of plain values, so that no client has to parse text or trust markup."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from gyrus_shared.messages.writer import Answer, Blocks, Node, Outcome

MAX_NESTING = 20
OPEN_BLOCKS = 2  # more text can still join the last block to the one before it, as with the next item of a list

# What Markdown must not read is replaced by its number between these. They are punctuation, like a citation's
# brackets, so emphasis beside them ends where it would have.
_OPEN, _CLOSE = "\u2e02", "\u2e03"
_PLACEHOLDER = re.compile(f"{_OPEN}([0-9]+){_CLOSE}")
_CODE_SPAN = re.compile(r"`[^`\n]+`")
_BARE_PIPE = re.compile(r"(?<!\\)\|")
_LINE_END = re.compile(r"\r\n?|\n")


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return url.lower().startswith(("http://", "https://"))


# HTML and entities stay as they were written, and a line such as "[1]: …" defines no link.
_PARSER = _Markdown("js-default", {"maxNesting": MAX_NESTING}).disable(["entity", "reference"])


def blocks_of(answer: Answer) -> list[Node]:
    return [block for _, block in _Formatter(answer).blocks()]


class GrowingText:
    """Formats a text as it streams in. Only its last blocks are parsed again."""

    def __init__(self) -> None:
        self._open, self._settled = "", 0

    def add(self, text: str) -> Blocks:
        self._open += text
        parsed = _Formatter(Answer(answer=self._open, outcome=Outcome.CUT_OFF)).blocks()
        update = Blocks(start=self._settled, blocks=[block for _, block in parsed])
        if len(parsed) > OPEN_BLOCKS:
            first_open_line, _ = parsed[-OPEN_BLOCKS]
            self._open = _LINE_END.split(self._open, maxsplit=first_open_line)[-1]
            self._settled += len(parsed) - OPEN_BLOCKS
        return update


class _Formatter:
    def __init__(self, answer: Answer) -> None:
        text, done = answer.answer or "", 0
        self._source, self._hidden = "", list[Node]()
        for (start, end), node in sorted(_stretches(answer).items(), key=lambda item: (item[0][0], -item[0][1])):
            if start >= done:
                self._source += f"{text[done:start]}{_OPEN}{len(self._hidden)}{_CLOSE}"
                self._hidden.append(node)
                done = end
        self._source += text[done:]

    def blocks(self) -> list[tuple[int, Node]]:
        """Each with the line that it starts on, from 0."""
        tokens = _PARSER.parse(self._source)
        if _depth(tokens) >= MAX_NESTING - 1:  # the parser drops what lies deeper
            return [(0, Node(tag="p", children=self._with_claims(self._source)))]
        blocks = SyntaxTreeNode(tokens).children
        return [(block.map[0], node) for block in blocks if block.map for node in self._nodes(block)]

    def _nodes(self, node: SyntaxTreeNode) -> Iterator[Node]:
        children = [each for child in node.children for each in self._nodes(child)]
        match node.type:
            case "text":
                yield from self._with_claims(node.content)
            case "code_inline":
                yield Node(tag="code", children=self._with_claims(node.content))
            case "fence" | "code_block":
                yield Node(tag="pre", text=self._plain(node.content), language=self._plain(node.info).strip())
            case "softbreak":
                yield Node(tag="text", text="\n")
            case "image":
                yield Node(tag="image", text=self._plain(node.content))
            case "link":
                yield Node(tag="a", href=str(node.attrs["href"]), children=children)
            case "strong" | "em" if node.markup.startswith("_"):  # in text about code, __init__ is a name
                yield from (Node(tag="text", text=node.markup), *children, Node(tag="text", text=node.markup))
            case "inline":
                yield from children
            case _:
                yield Node(tag=node.tag, start=int(node.attrs.get("start", 1)), children=children)

    def _with_claims(self, text: str) -> list[Node]:
        parts = enumerate(_PLACEHOLDER.split(text))
        return [self._hidden[int(part)] if place % 2 else Node(tag="text", text=part) for place, part in parts if part]

    def _plain(self, text: str) -> str:
        return "".join(node.text for node in self._with_claims(text))


def _depth(tokens: Sequence[Token]) -> int:
    return max((token.level + 1 + _depth(token.children or ()) for token in tokens), default=0)


def _stretches(answer: Answer) -> dict[tuple[int, int], Node]:
    """What to keep from the parser, by place: claims, pipes in code, and whatever could pass for a placeholder."""
    text = answer.answer or ""
    pipes = (pipe for code in _CODE_SPAN.finditer(text) for pipe in _BARE_PIPE.finditer(text, *code.span()))
    found = {each.span(): Node(tag="text", text=each[0]) for each in (*pipes, *re.finditer(_OPEN, text))}
    for claim in answer.unverified:
        found[claim.start, claim.end] = Node(tag="unverified", text=claim.text, problem=claim.problem)
    cited: dict[tuple[int, int], Node] = {}
    for number, citation in enumerate(answer.citations):
        node = cited.setdefault((citation.start, citation.end), Node(tag="citation", text=citation.text))
        node.citations.append(number)
    return found | cited
