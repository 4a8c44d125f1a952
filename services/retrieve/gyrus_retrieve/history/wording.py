"""What the wording of a question says, apart from its subject."""

import re

from gyrus_retrieve.ranking.query import Query

MAX_TERMS = 100

_ABOUT_THE_PAST = re.compile(
    r"""\b(why|when|who|whose|since|ago|until|once|ever|still|anymore|nowadays|now|no\ longer|used\ to|how\ come
    |how\ long|reasons?|rationale|motivat\w+|purpose|point\ of|history|historic\w*|origin\w*
    |initially|early|earlier|previous\w*
    |former\w*|old|older|recent\w*|legacy|commits?|releases?|regress\w+|blame|upgrad\w+
    |was|were|did|had|been|went|came|led|made|became|broke|began
    |added|introduced|changed|removed|deleted|dropped|replaced|renamed|moved|reverted|fixed|deprecated|happened
    |prompted|caused|decided|switched|stopped|started)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_ENGLISH = re.compile(r"\b(the|an?|is|are|do|does|of|to|in|how|what|where|which)\b", re.IGNORECASE)


def telling_terms(question: str) -> list[int]:
    """Without function words: they are rare in terse messages, so BM25 would take them for the point."""
    return Query.of(question, None).parts[0].subject[:MAX_TERMS]


def asks_about_the_past(question: str) -> bool:
    """Generous, as a commit too many costs little. A question in another language gets the benefit of the doubt."""
    is_foreign = question.rstrip().endswith(("?", "？")) and not _ENGLISH.search(question)
    return is_foreign or bool(_ABOUT_THE_PAST.search(question))
