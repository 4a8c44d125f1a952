"""The bodies of private keys."""

import re

from gyrus_shared.masking.spans import MARKER, Span

KEY_OPENINGS = (
    ("PRIVATE KEY", re.compile(r"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?----")),
    ("Private-Lines: ", re.compile(r"Private-Lines: \d+")),  # PuTTY
    ("OpenVPN ", re.compile(r"BEGIN OpenVPN [\w -]{0,30}key(?: V1)?----")),
)
_KEY_BOUNDARY = re.compile(r"---- ?(?:BEGIN|END) |BEGIN [A-Z0-9 ]{0,30}PRIVATE|Private-(?:MAC|Lines)")
# Escapes are consumed on their own, so that the n of \n is not taken for base64.
_BASE64_RUN = re.compile(r"\\++[nrt]|(?P<run>(?>[A-Za-z0-9+/=]|\\/|\\u00(?:3[dD]|2[bB]))++)")
_KEY_LINE_CHARS = 32
_HEX_LINE = re.compile(r"[0-9a-f]{32}")  # OpenVPN's
# Room for headers such as DEK-Info before the body, and for quotes and indentation between its lines.
_KEY_HEADER_CHARS = 400
_KEY_GAP_CHARS = 160
_KEY_LINE_END = re.compile(r"""["'`\\<&]|[ \t\r]{0,80}+(?:\n|-|Private-MAC|\Z)""")


def key_body(text: str, start: int) -> list[Span]:
    """The base64 lines that follow a key's first line, however they are quoted; none if it is only mentioned."""
    boundary = _KEY_BOUNDARY.search(text, start)
    stop = boundary.start() if boundary else len(text)
    lines: list[Span] = []
    short: list[Span] = []
    reach = start + _KEY_HEADER_CHARS
    for match in _BASE64_RUN.finditer(text, start, stop):
        if match.start() > reach or (not lines and text.startswith(MARKER, match.start() - 1)):
            break
        run = match["run"] or ""
        if len(run) >= _KEY_LINE_CHARS and (lines or _is_base64(run) or _HEX_LINE.fullmatch(run)):
            lines.append(match.span())
            short, reach = [], match.end() + _KEY_GAP_CHARS
        elif lines and len(run) > 2 and _KEY_LINE_END.match(text, match.end()):
            short.append(match.span())
    # The last line is short. Without a closing line only its padding tells it from the code that follows.
    closed = boundary is not None and stop <= reach
    return lines + [span for span in short if closed or text[span[1] - 1] == "="]


def _is_base64(run: str) -> bool:
    # Three in five of its characters are not lower-case letters; in a long identifier few are.
    return sum(map(str.islower, run)) <= 0.75 * len(run) and not run.isupper() and not run.islower()
