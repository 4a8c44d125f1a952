"""Which repositories a question is likely to be about, by the words at their tips and without loading any."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import Stemmer
from sqlalchemy import Connection, select

from gyrus_shared.database import among
from gyrus_shared.index.repos import Repo
from gyrus_shared.source.words import UNSPACED, identifiers_in, split_identifier
from gyrus_shared.tables.index import vocabulary

FULL_WEIGHT = 10  # so few steps that a push changes few rows
MAX_IDENTIFIERS = 100  # that are read of a question

_UNSPACED_PAIRS = re.compile(f"(?=([{UNSPACED}]{{2}}))")


def terms_of(text: str, names: Iterable[str] = ()) -> set[str]:
    """The text's stemmed words, and each of the names whole."""
    words = {word for each in set(identifiers_in(text)) for word in split_identifier(each) if not word.isdigit()}
    cut = {part for word in words for part in (word.isascii() and [word]) or _UNSPACED_PAIRS.findall(word) or [word]}
    return {*Stemmer.Stemmer("english", 0).stemWords(cut), *("".join(split_identifier(name)) for name in names)} - {""}


def weight_of(holders: int, files: int) -> int:
    """A large repository holds nearly every word somewhere, so it takes more of its files to count as much."""
    return math.ceil(FULL_WEIGHT * holders / (holders + math.sqrt(files) / 4))


def likeliest(db: Connection, question: str, repos: Sequence[Repo], most: int) -> list[Repo]:
    """Best first, by BM25 with a repository for a document. One that has none of the question's words is left out."""
    identifiers = list(dict.fromkeys(identifiers_in(question)))[:MAX_IDENTIFIERS]
    terms = terms_of(" ".join(identifiers), identifiers)
    found = select(*vocabulary.c["term", "repo_id", "weight"]).where(among(vocabulary.c.term, terms))
    weights = Counter({(term, repo_id): weight for term, repo_id, weight in db.execute(found)})
    weights.update({(term, repo.id): FULL_WEIGHT for repo in repos for term in terms_of(repo.name) & terms})
    holders, scores = Counter(term for term, _ in weights), dict.fromkeys((repo.id for repo in repos), 0.0)
    for (term, repo_id), weight in weights.items():
        if repo_id in scores:
            scores[repo_id] += weight * math.log((len(repos) + 1) / min(holders[term], len(repos)))
    return sorted((repo for repo in repos if scores[repo.id]), key=lambda repo: -scores[repo.id])[:most]
