"""Takes the secrets out of a file before it leaves the machine."""

import json
import re

from gyrus_shared.masking import kind_of, mask

# A notebook keeps each cell's source and output as a list of lines, each a JSON string on a line of its own.
_STRING = r'"(?>[^"\\\n]|\\.)*+"'
_LISTED_LINES = re.compile(rf"(?m)(?>^[ \t]*+{_STRING},?\n)++")


def masked(path: str, text: str) -> str:
    if not path.lower().endswith(".ipynb"):
        return mask(text, kind_of(path))
    parts, done = [], 0
    for found in _LISTED_LINES.finditer(text):
        parts += [mask(text[done : found.start()]), _masked_lines(found[0])]
        done = found.end()
    return "".join([*parts, mask(text[done:])])


def _masked_lines(listed: str) -> str:
    """JSON's escapes would hide a quoted secret, and one that spans lines."""
    try:
        lines = [json.loads(string) for string in re.findall(_STRING, listed)]
    except ValueError:
        return mask(listed)
    bodies = [line.removesuffix("\n") for line in lines]
    hidden = iter(mask("\n".join(bodies)).split("\n"))
    strings = (
        "\n".join(next(hidden) for _ in body.split("\n")) + line.removeprefix(body)
        for line, body in zip(lines, bodies, strict=True)
    )

    def rewritten(found: re.Match[str]) -> str:
        string = next(strings)
        return found[0] if json.loads(found[0]) == string else json.dumps(string)

    return re.sub(_STRING, rewritten, listed)
