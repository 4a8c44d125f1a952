"""What the wording of a question says, apart from its subject."""

import re

from gyrus_retrieve.ranking.query import Query

MAX_TERMS = 100

_ABOUT_THE_PAST = re.compile(
    r"""\b(why|who|whose|since|ago|ever|anymore|nowadays|no\ longer|used\ to\ be|how\ come|how\ long\ ha(s|ve)
    |reasons?|rationale|motivat\w+|purpose|point\ of|history|historic\w*|originally|initially|earlier|previously
    |former\w*|recent\w*|commits?|regress\w+|blame|did|happened|broke|became|began|prompted|decided
    |when\ (was|were|has|have)|(which|what|last)\ (release|version|change))\b
    # In "when a file is removed", the verb says what the code does.
    |(?<!\bis\ )(?<!\bare\ )(?<!\bbe\ )(?<!\bget\ )(?<!\bgets\ )
    \b(added|introduced|changed|removed|deleted|dropped|replaced|renamed|moved|reverted|fixed|deprecated|switched)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_ENGLISH = re.compile(r"\b(the|an?|is|are|do|does|of|to|in|how|what|where|which)\b", re.IGNORECASE)


def telling_terms(question: str) -> list[int]:
    """Without function words: they are rare in terse messages, so BM25 would take them for the point."""
    return Query.of(question, None).parts[0].subject[:MAX_TERMS]


def asks_about_the_past(question: str) -> bool:
    """A question in another language gets the benefit of the doubt."""
    is_foreign = question.rstrip().endswith(("?", "？")) and not _ENGLISH.search(question)
    return is_foreign or bool(_ABOUT_THE_PAST.search(question))
