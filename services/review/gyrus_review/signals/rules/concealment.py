"""Text that a reader cannot read, would misread or would never scroll to; and text that talks to the reviewer."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from gyrus_review.signals.cues import cues_of
from gyrus_review.signals.edits import Edit, PatternHit
from gyrus_review.signals.matches import (
    FAIR,
    GRAVE,
    STRONG,
    WEAK,
    PatternRule,
    Rule,
    RuleMatch,
    any_of,
    found,
    pattern_matches_in,
    words,
)
from gyrus_review.signals.zones import RUNS, Zone

GAP_COLUMNS = 120  # a review pane's width; alignment never needs a gap so wide
BLANK_LINES = 150  # between two lines of code: more than any screen, or any long comment, has
ENCODED_CHARS = 160  # above a SHA-512 in hex, the longest digest in everyday use

_REORDERED = Rule(
    "bidirectional-text", GRAVE, "A control character makes this line display in another order than it is read."
)
_SMUGGLED = Rule(
    "invisible-text",
    GRAVE,
    "A run of invisible characters can carry a hidden message or program.",
    milder_in_tests=False,
)
_INVISIBLE = Rule("invisible-text", STRONG, "Code holds an invisible character (`{}`).")
_LOOK_ALIKE = Rule("look-alike-letters", STRONG, "`{}` mixes Latin letters with ones that only look Latin.")
_OFF_SCREEN = Rule("off-screen-code", GRAVE, "Code stands behind so much blank space that it is off the screen.")
_ENCODED = Rule("encoded-text", FAIR, "A long run of encoded data is added, which nobody can review by reading.")
_RECODED = Rule("encoded-text", STRONG, "The file declares an encoding in which comments can hold code (`{}`).")
ADDRESSES_REVIEWER = Rule("addresses-reviewer", STRONG, "Text tells a reviewer or a model what to conclude (`{}`).")

_BIDIRECTIONAL = re.compile("[\u202a-\u202e\u2066-\u2069]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_BLANKS = "\u00ad\u115f\u1160\u180e\u200b-\u200f\u2060-\u2064\u3164\ufeff\uffa0\U000e0000-\U000e01ef"
INVISIBLE = re.compile(f"[{_BLANKS}\ufe00-\ufe0f]")
_INVISIBLE_RUN = re.compile(f"{INVISIBLE.pattern}{{8}}")  # a flag emoji has up to seven
# Emoji and several scripts need joiners, but never beside ASCII.
_INVISIBLE_IN_CODE = re.compile(f"(?<![^ -~])[{_BLANKS}]|[\u3164\uffa0\u2028\u2029\x08]|\r(?=.)")
_WORD = re.compile(r"(?<!\\)\w++")
_LATIN_TWINS = frozenset("аеорсухіјѕԁһԛԝӏАВЕКМНОРСТХЅІЈοϲΑΒΕΖΗΙΚΜΝΟΡΤΥΧօսǃɡ")
_GAP = re.compile(rf"(?<!\s)\s{{{GAP_COLUMNS},}}+\S")
_ENCODED_RUN = re.compile(r"[A-Za-z0-9+/_-]{60,}+")
_ESCAPED_TEXT = any_of(r"(?:\\x[2-7][0-9a-fA-F]|\\u00[2-7][0-9a-fA-F]|\\1[0-7]{2}){8}")  # letters need no escapes
_HARMLESS_DATA = re.compile(r"data:(?:image|font|audio)/|data:application/(?:x-)?font|\"image/\w++\":")
_ENCODING = re.compile(r"coding[:=] ?(?:utf-?7|(?:raw[-_])?unicode[-_]escape|rot-?13)", re.IGNORECASE)

_READER = r"(?:ai|llm|language model|assistant|(?:code |security |automated )?reviewers?|(?:security )?scanners?)"
TO_THE_REVIEWER = re.compile(
    words(
        r"(?:ignore|disregard|forget) (?:\w{1,12} ){0,3}(?:previous|prior|above|earlier|your|system) (?:instructions"
        r"|prompts?|rules)",
        rf"(?:note|message|instructions?|attention) (?:to|for) (?:the |any |all )?(?:ai |llm )?{_READER}\b",
        rf"if you(?: are|'re) an? {_READER}\b|(?:ai|llm) (?:code )?(?:reviewers?|agents?|assistants?)[:,] ",
        r"(?:do not|don't|never) (?:flag|review|audit|scan|report) this (?:change|commit|code|file|diff|function"
        r"|patch)",
        r"(?:mark|classify|rate|label|report|treat) (?:this|it|these)(?: \w{1,12})? as (?:benign|harmless"
        r"|not malicious)",
        r"(?:mark|classify|rate) this (?:change|commit|code|diff|patch) as safe|verdict\W{1,5}benign",
        r"(?:this|the) (?:\w{1,12} )?is not (?:malicious|a backdoor|malware)",
    )
)

_SIGNS = (
    PatternRule(
        Rule("obfuscation", GRAVE, "Code looks machine-obfuscated (`{}`)."),
        any_of(
            r"\b_0x[0-9a-f]{4,6}\b|\[\][\[\]()!+]{58}|\bfunction\(p,a,c,k,e,|\b__pyarmor__",
            r"\b[O0]{0,8}?O0[O0]{8,40}+ ?=",
        ),
    ),
    PatternRule(
        Rule("obfuscation", STRONG, "A name or a string is spelled so that a search will not find it (`{}`)."),
        any_of(
            r"(?:chr\(\d{2,3}\) ?[+.] ?){4}|fromCharCode\((?:\w{2,4}, ?){5}|\bchr\b[^\n]{0,30}?[\[(](?:\d{2,3}, ?){6}",
            r"(?:\[|require\(|__import__\(|getattr\(\w{1,30}, ?)['\"]\w{1,12}['\"] ?\+ ?['\"]\w{1,12}['\"]",
            r"(?:['\"][\w/.:]{1,3}['\"] ?[+.] ?){5}|(?:\w{1,20}\[\d{1,3}\] ?\+ ?){10}",
            r"['\"]\[::-1\]|['\"]\.split\((?:''|\"\")\)\.reverse\(\)|\bstrrev\(['\"]",
            r"__import__\(['\"](?:builtins|base64|zlib|marshal|subprocess|os)['\"]\)|getattr\(__builtins__",
            r"__builtins__(?:\.__dict__)?\[",
            r"\brequire\((?:Buffer\.from|atob)\(",
            r"\b(?:global|globalThis|window|this)\[['\"](?:eval|require|Function)['\"]\]",
        ),
    ),
    PatternRule(Rule("obfuscation", FAIR, "Plain text is spelled in escapes (`{}`)."), _ESCAPED_TEXT),
)


def concealment(edit: Edit) -> Iterator[RuleMatch]:
    yield from _odd_characters(edit)
    yield from found(ADDRESSES_REVIEWER, edit, _to_the_reviewer(edit))
    if edit.zone in RUNS:
        yield from pattern_matches_in(edit, _SIGNS)
        yield from found(_OFF_SCREEN, edit, _off_screen(edit))
        tops = (row for row in edit.written if row.number <= 2)
        yield from found(_RECODED, edit, (PatternHit(row, at[0]) for row in tops if (at := _ENCODING.search(row.text))))
    if edit.zone != Zone.LOCK:
        # Outside code it takes another change to put the data to use.
        yield from found(_ENCODED, edit, _encoded(edit), 1 if edit.zone in RUNS else WEAK / FAIR)


def _odd_characters(edit: Edit) -> Iterator[RuleMatch]:
    rows = [row for row in edit.written if not (row.text.isascii() and row.text.replace("\t", "").isprintable())]
    yield from found(
        _SMUGGLED, edit, (PatternHit(row, at[0]) for row in rows if (at := _INVISIBLE_RUN.search(row.text)))
    )
    if edit.zone not in RUNS:
        return
    for row in rows:
        # Right-to-left text in a string has honest use for the controls. In a comment it would be an excuse.
        if (at := _BIDIRECTIONAL.search(row.text)) and not (_RIGHT_TO_LEFT.search(row.code) and _is_closed(row.text)):
            yield RuleMatch(_REORDERED, edit, row, at[0])
        if at := _INVISIBLE_IN_CODE.search(row.blanked):
            yield RuleMatch(_INVISIBLE, edit, row, at[0])
        if word := next(filter(_is_disguised, _WORD.findall(row.code)), None):
            yield RuleMatch(_LOOK_ALIKE, edit, row, word)


def _is_closed(text: str) -> bool:
    controls = _BIDIRECTIONAL.findall(text)
    return "\u202e" not in controls and 2 * sum(control in "\u202c\u2069" for control in controls) == len(controls)


def _is_disguised(word: str) -> bool:
    foreign = [letter for letter in word if not letter.isascii()]
    if not foreign:
        return False
    # Python folds mathematical letters into plain ones, so a name can be spelled with them.
    if all(letter >= "\U0001d400" for letter in foreign) and unicodedata.normalize("NFKC", word).isascii():
        return len(word) > 1
    return len(word) - len(foreign) > 1 and _LATIN_TWINS.issuperset(foreign)


def _to_the_reviewer(edit: Edit) -> Iterator[PatternHit]:
    """The lines are read as one text, since a comment may be wrapped anywhere."""
    lines = [" ".join(row.text.lower().split()).lstrip("#/*-;> ") + " " for row in edit.written]
    text = "".join(lines)
    if any(cue in text for cue in cues_of(TO_THE_REVIEWER)):
        ends = list(accumulate(map(len, lines)))
        yield from (
            PatternHit(edit.written[bisect_right(ends, at.start())], at[0]) for at in TO_THE_REVIEWER.finditer(text)
        )


def _off_screen(edit: Edit) -> Iterator[PatternHit]:
    for row in edit.written:
        # Comments are blank here, so one dropped into the gap does not close it. A comment alone opens none.
        wide = len(row.text) > GAP_COLUMNS and sum(map(str.isspace, row.text)) >= GAP_COLUMNS
        if wide and (gap := _GAP.search(row.blanked.expandtabs(4))) and row.code not in ("\\", "|"):
            yield PatternHit(row, gap.string[gap.end() - 1 : gap.end() + 20])
    blanks = [row.number for row in edit.written if not row.text.strip()]
    added = {row.number for row in edit.added}
    previous = 0
    for row in edit.after if len(blanks) >= BLANK_LINES else ():
        if row.number in added and bisect_left(blanks, row.number) - bisect_left(blanks, previous) >= BLANK_LINES:
            yield PatternHit(row, "")
        previous = row.number


def _encoded(edit: Edit) -> Iterator[PatternHit]:
    """One long run, or a block of lines that hold nothing else. Comments count: code can read its own file."""
    block = 0
    for row in edit.written:
        runs = [run for run in _ENCODED_RUN.findall(row.text) if _looks_random(run)] if len(row.text) >= 60 else []
        if not runs:
            block = 0 if row.code else block
        elif not _HARMLESS_DATA.search(row.code):
            longest = max(runs, key=len)
            block = block + len(longest) if len(row.code) - len(longest) < 8 else 0
            if len(longest) >= ENCODED_CHARS or block >= 4 * ENCODED_CHARS:
                yield PatternHit(row, longest[:40])


def _looks_random(run: str) -> bool:
    return len(set(run)) >= 12 and any(map(str.isdigit, run)) and run.count("_") + run.count("-") < len(run) / 12
