"""How the stand-in judge counts tokens and answers: from the request alone, by the words that its parts share."""

import functools
import math
import re

WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])|[^\x00-\x7f]")


def texts(content):
    if isinstance(content, str):
        yield content
    elif isinstance(content, dict | list):
        for part in content.values() if isinstance(content, dict) else content:
            yield from texts(part)


def count_tokens(content):
    """The reported 3.7 characters a token, and one token for each character outside ASCII."""
    text = " ".join(texts(content))
    if isinstance(content, dict) and isinstance(content.get("criteria"), dict):
        text += " ".join(content["criteria"])
    plain = len(text.encode("ascii", "ignore"))
    return math.ceil(plain / 3.7) + len(text) - plain


def answer(state, question):
    asked, criteria = _words(state), question.get("criteria")
    if question["type"] == "noul":
        return {"type": "noul", "noul": round(_overlap(asked, question.get("instructions")), 2)}
    if question["type"] == "choice":
        weights = {option: 0.01 + _overlap(asked, [option, about]) for option, about in criteria.items()}
        shares = {option: round(weight / sum(weights.values()), 2) for option, weight in weights.items()}
        best, count = max(weights, key=weights.get), len(criteria)
        confidence = round(max(0, count * shares[best] - 1) / max(1, count - 1), 2)
        return {"type": "choice", "choice": best, "confidence": confidence, "probabilities": shares}
    score = _overlap(asked, question.get("instructions")) * (len(criteria) - 1)
    shares = {str(level): round(max(0, 1 - abs(level - score)), 2) for level in range(len(criteria))}
    return {
        "type": "score",
        "score": round(score, 2),
        "confidence": max(shares.values()),
        "legend": {str(level): about for level, about in enumerate(criteria)},
        "probabilities": shares,
    }


def _overlap(asked, content):
    return len(asked & _words(content)) / max(1, len(asked))


def _words(content):
    return frozenset().union(*map(_words_in, texts(content)))


@functools.lru_cache(maxsize=256)
def _words_in(text):
    return frozenset(word[:5].lower() for word in set(WORD.findall(text)))
