"""What the wording of a question says, apart from its subject."""

import re

from gyrus_retrieve.ranking.terms import terms_of

MAX_TERMS = 100

# Rare in terse commit messages, so BM25 alone would take them for the point of the question.
_FUNCTION_WORDS = frozenset(
    terms_of("""
    a about after again all already also an and any anymore are as at be because been before being but by can could
    did do does doing don doesn didn each even ever for from had has have how i if in instead into is isn it its itself
    just may me might my no not now of on one only or other our out own rather really s same should since so some still
    such t than that the their them then there these they this those though to too up us very was we were what when
    where whether which while who whom whose why will with would yet you your
    """)
)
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
    return [term for term in dict.fromkeys(terms_of(question)) if term not in _FUNCTION_WORDS][:MAX_TERMS]


def asks_about_the_past(question: str) -> bool:
    """Generous, as a commit too many costs little. A question in another language gets the benefit of the doubt."""
    is_foreign = question.rstrip().endswith(("?", "？")) and not _ENGLISH.search(question)
    return is_foreign or bool(_ABOUT_THE_PAST.search(question))
