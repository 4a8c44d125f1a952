"""How many tokens a model will count, before it is asked."""

import json
import math

from pydantic import BaseModel


def estimate_tokens(content: object) -> int:
    """The tokens in a text, a JSON value or a question for the judge.

    It errs high, since no tokenizer is published: 3 ASCII characters a token, and 1.5 tokens a CJK character.
    """
    if isinstance(content, BaseModel):
        text, framing = content.model_dump_json(exclude_none=True), 16
    else:
        text, framing = json.dumps(content, ensure_ascii=False), 0
    plain = len(text.encode("ascii", "ignore"))
    return framing + math.ceil(plain / 3 + (len(text.encode()) - plain) / 2)
