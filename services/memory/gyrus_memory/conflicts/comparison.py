"""Whether two notes that are near in meaning contradict each other, repeat each other, or neither.

Two claims contradict when they are about one subject and differ in one thing: a denial, or a value. Where they differ
in two, the second is usually a condition, as in "on in staging" and "off in production".
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from gyrus_memory.conflicts import vocabulary
from gyrus_memory.conflicts.claims import Claim, Word
from gyrus_memory.conflicts.vocabulary import ADDITIVE_VERBS, LIGHT_VERBS, OPPOSITES, UNITS
from gyrus_shared.messages.notes import ConflictKind

# Cosines between the two notes.
COMPARED_FROM = 0.45
REPEATS_FROM = 0.75
PLAIN_VALUES_FROM = 0.55  # ordinary words are rival values, like cents and dollars, only if they are of one sort
SYNONYMS_FROM = 0.88  # two verbs in otherwise equal notes mean the same

MAX_EXTRA_WORDS = 2  # that a denial may add to what it denies


def conflict_between(one: Sequence[Claim], other: Sequence[Claim], cosine: float) -> ConflictKind | None:
    if cosine < COMPARED_FROM or not one or not other:
        return None
    if one[0].label and other[0].label and one[0].label != other[0].label:
        return None
    if cosine >= REPEATS_FROM and _covers(one, other) and _covers(other, one):
        return "repeats"
    # What both notes state cannot be what they disagree on.
    mine, theirs = [each for each in one if each not in other], [each for each in other if each not in one]
    is_whole = len(one) == len(other) == 1  # otherwise the cosine says little about any two of their sentences
    pairs = (pair for pair in product(mine, theirs) if _share_enough(*pair, is_whole=is_whole))
    return "contradicts" if any(_contradict(*pair, cosine if is_whole else 0) for pair in pairs) else None


def _share_enough(one: Claim, other: Claim, *, is_whole: bool) -> bool:
    """Short remarks, such as "thanks, Ada" and "well done, Ada", differ in one word too."""
    shared = one.stems & other.stems
    if one.has_subject or other.has_subject:
        return len(shared) >= (1 if is_whole else 2)
    return len(shared) >= (2 if is_whole else 3)


def _covers(claims: Sequence[Claim], others: Sequence[Claim]) -> bool:
    return all(any(_say_the_same(claim, other) for other in others) for claim in claims)


def _say_the_same(one: Claim, other: Claim) -> bool:
    extra = [word for word in (*_only_in(one, other), *_only_in(other, one)) if word.stem != "day"]
    is_alike = (one.is_denied, one.reason, one.rejected) == (other.is_denied, other.reason, other.rejected)
    return is_alike and not extra and _numbers(one) == _numbers(other)


def _contradict(one: Claim, other: Claim, cosine: float) -> bool:
    one, other = _without_opposites(one, other), _without_opposites(other, one)
    mine, theirs = _only_in(one, other), _only_in(other, one)
    if one.is_denied != other.is_denied:
        if _differ_in_verb_alone(one, other, mine, theirs):
            return cosine >= SYNONYMS_FROM
        return _is_denial(mine, theirs, len(one.stems & other.stems))
    if not one.is_denied and (_rejects(one, other) or _rejects(other, one)):
        return True
    if not one.is_denied and (_moves_from(one, other) or _moves_from(other, one)):
        return True
    if one.is_denied or not mine or not theirs or (one.is_event and other.is_event):
        return False
    if _is_handover(one, other, mine, theirs):
        return True
    if _narrows_subject(one, mine) or _narrows_subject(other, theirs):
        return False
    if all(any(word.in_subject for word in words) for words in (mine, theirs)):  # "step 1" and "step 2"
        return False
    if any(word.kind == "number" for word in (*mine, *theirs)):
        return _are_rival_quantities(one, other, mine, theirs)
    return _are_rival_values(one, other, mine, theirs, cosine)


def _only_in(claim: Claim, other: Claim) -> list[Word]:
    own = (word for word in claim.words if word.stem not in other.stems)
    return [word for word in own if word.stem not in LIGHT_VERBS or word.kind == "name"]


def _numbers(claim: Claim) -> list[str]:
    return [word.stem for word in claim.words if word.kind == "number"]


def _without_opposites(claim: Claim, other: Claim) -> Claim:
    """Turns "unsafe" into "not safe", where the other claim has "safe"."""
    words, is_denied = [], claim.is_denied
    for word in claim.words:
        positive = next((each for each in _denied_by(word.stem) if each in other.stems - claim.stems), None)
        if positive and word.stem not in other.stems:
            word, is_denied = replace(word, stem=positive), not is_denied
        words.append(word)
    return replace(claim, words=tuple(words), is_denied=is_denied)


def _denied_by(stem: str) -> list[str]:
    start, hyphen, end = stem.rpartition("-")
    bases = [end.removeprefix(prefix) for prefix in vocabulary.NEGATIVE_PREFIXES if end.startswith(prefix)]
    found = [start + hyphen + base for base in bases if len(base) > 3]
    return [positive for negative, positive in OPPOSITES if negative == stem] + found


def _is_denial(mine: Sequence[Word], theirs: Sequence[Word], shared: int) -> bool:
    """One may say a little more than the other, but not of another subject."""
    extra = [*mine, *theirs]
    if (mine and theirs) or any(word.in_subject for word in extra):
        return False
    return len(extra) <= min(MAX_EXTRA_WORDS, shared - 1)


def _differ_in_verb_alone(one: Claim, other: Claim, mine: Sequence[Word], theirs: Sequence[Word]) -> bool:
    return all(
        len(words) == 1 and not words[0].is_noun and not words[0].in_subject and _lead_is_subject(claim, words[0])
        for claim, words in ((one, mine), (other, theirs))
    )


def _rejects(contrast: Claim, other: Claim) -> bool:
    """One says "x, not y", and the other says y and little else."""
    rejected = contrast.rejected - contrast.stems
    return bool(rejected & other.stems) and all(word.stem in rejected for word in _only_in(other, contrast))


def _moves_from(change: Claim, other: Claim) -> bool:
    """One says that something has moved from where the other says that it is."""
    left = {word.stem for word in change.words if word.preposition == "from"}
    return change.is_change and not other.is_change and bool(left & other.stems) and not _only_in(other, change)


def _narrows_subject(claim: Claim, differing: Sequence[Word]) -> bool:
    """A word before the shared ones does, as in "release builds". One after them seldom does: "cache entries"."""
    shared_places = [word.place for word in claim.words if word.in_subject and word not in differing]
    own = [word for word in differing if word.in_subject and word.kind != "number"]
    if not own or not shared_places:
        return bool(own)
    return any(word.place < shared_places[-1] or word.kind != "plain" or word.preposition for word in own)


def _is_handover(one: Claim, other: Claim, mine: Sequence[Word], theirs: Sequence[Word]) -> bool:
    """Two people are each said to own, lead or maintain one thing."""
    if vocabulary.EXCLUSIVE_VERBS.isdisjoint(one.stems & other.stems):
        return False
    return all(word.in_subject or word.preposition == "by" for word in (*mine, *theirs))


def _are_rival_quantities(one: Claim, other: Claim, mine: Sequence[Word], theirs: Sequence[Word]) -> bool:
    """Different amounts of one thing, under the same conditions."""
    if _measured(one, mine).isdisjoint(_measured(other, theirs)):
        return False
    rest = [[word for word in words if word.kind != "number" and word.stem not in UNITS] for words in (mine, theirs)]
    if not all(rest):
        return len(rest[0] + rest[1]) <= MAX_EXTRA_WORDS
    # They may differ in their verb as well, but in no condition and no name.
    return all(len(words) == 1 and words[0].kind == "plain" and not words[0].preposition for words in rest)


def _measured(claim: Claim, differing: Sequence[Word]) -> set[str]:
    """What each number counts: its unit, the noun after it, or the noun before it, as in "port 80"."""
    found = set()
    for number in (word for word in differing if word.kind == "number"):
        before, after = claim.word_at(number.place - 1), claim.word_at(number.place + 1)
        if after:
            found.add(UNITS.get(after.stem, after.stem))
        else:
            found.add("bare")
        if before and before.kind == "name":
            found.add(before.stem)
    return found


def _are_rival_values(one: Claim, other: Claim, mine: Sequence[Word], theirs: Sequence[Word], cosine: float) -> bool:
    """One phrase of each, of one kind and in one role."""
    kinds, their_kinds = ({word.kind for word in words} for words in (mine, theirs))
    is_named = bool(kinds & their_kinds - {"plain"})
    are_phrases = _is_one_phrase(one, mine) and _is_one_phrase(other, theirs)
    if one.is_change or other.is_change:
        return is_named or are_phrases
    if not are_phrases or _roles(one, mine[0]).isdisjoint(_roles(other, theirs[0])):
        return False
    if _follows_additive_verb(one, mine[0]) or _follows_additive_verb(other, theirs[0]):
        return False
    leads = {_lead(one, mine[0]), _lead(other, theirs[0])}
    is_reordered = bool(mine[0].preposition) and leads <= one.stems & other.stems  # active and passive
    has_same_lead = len(leads) == 1 or is_reordered
    if is_named:
        return has_same_lead and (mine[0].kind == theirs[0].kind or mine[-1].kind == theirs[-1].kind)
    are_values = (_is_value(one, mine) and _is_value(other, theirs)) or not _lead_is_subject(one, mine[0])
    is_counted = not leads.isdisjoint(_numbers(one)) and not {mine[0].stem, theirs[0].stem} <= UNITS.keys()
    return has_same_lead and cosine >= PLAIN_VALUES_FROM and are_values and not is_counted


def _is_value(claim: Claim, phrase: Sequence[Word]) -> bool:
    """Of a phrase that follows the subject: a thing, or whatever an attribute is said to be."""
    is_of_attribute = any(word.in_subject and word.stem in vocabulary.ATTRIBUTES for word in claim.words)
    return phrase[-1].is_noun or (is_of_attribute and len(phrase) == 1 and not phrase[0].is_participle)


def _roles(claim: Claim, word: Word) -> set[str]:
    """With no verb to tell them apart, "is in TOML" and "is TOML" are one role."""
    role = vocabulary.ROLES.get(word.preposition, word.preposition)
    return {role, ""} if role == "in" and word.kind == "name" and not _lead(claim, word) else {role}


def _is_one_phrase(claim: Claim, words: Sequence[Word]) -> bool:
    """A name may hold a word that the other claim has too."""
    between = (claim.word_at(place) for place in range(words[0].place, words[-1].place))
    return all(word and (word in words or word.kind == "name") for word in between)


def _word_before(claim: Claim, word: Word) -> Word | None:
    return next((each for each in reversed(claim.words) if each.place < word.place), None)


def _lead(claim: Claim, word: Word) -> str:
    """The stem before it, or nothing after the subject or a light verb."""
    before = _word_before(claim, word)
    return "" if not before or before.in_subject or before.stem in LIGHT_VERBS else before.stem


def _lead_is_subject(claim: Claim, word: Word) -> bool:
    """Then the word is the verb or a quality, of which a subject has many: "is slow" and "is public"."""
    before = _word_before(claim, word)
    return not before or (before.in_subject and not word.preposition)


def _follows_additive_verb(claim: Claim, word: Word) -> bool:
    before = _word_before(claim, word)
    return bool(before and claim.has_subject and not before.in_subject and before.stem in ADDITIVE_VERBS)
