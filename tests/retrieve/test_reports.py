"""A pasted bug report finds the code to change, whatever its template, logs and traces say."""

import pytest

from gyrus_retrieve.ranking.best_passages import best_passages
from gyrus_retrieve.ranking.bug_reports import BugReport
from gyrus_retrieve.ranking.query import Query
from gyrus_retrieve.ranking.signals import Survey
from tests.ingest.search.corpora import corpus_of
from tests.retrieve.shop import SHOP, line_of, places

REPORT = f"""Expired coupon still gives a discount
<!-- Thanks for reporting! For barcode scanner faults, attach the scanner's stripes. -->
### Describe the bug
The discount of a coupon is applied on the day after it expired.
- [x] I have searched the courier route issues

```
TypeError: undefined
    at validateImage (/app/web/src/upload.js:{line_of("web/src/upload.js", "megabytes")}:5)
    at uploadAvatar (/app/web/src/upload.js:{line_of("web/src/upload.js", "validateImage(file);")}:3)
    at check_digit (/app/scanner/barcode.c:13:9)
```
    print(total)

**Environment**
 - Ledger version: 4.2.1
 - OS: macOS 14.1
upload-image==0.3.1
"""
NO_REPORTS = {
    "a question": "How is a coupon applied? It seems to be taken off twice.",
    "a wrapped question": "How is the discount of a coupon applied\nwhen the basket has more than one item?",
    "a list of questions": "How is a coupon applied?\nWhere is the ledger closed at night?",
    "chained exceptions": 'Traceback (most recent call last):\n  File "a.py", line 1, in f\nKeyError: 1\n\n'
    "During handling of the above exception, another exception occurred:\n\n"
    '  File "a.py", line 3, in f\nValueError: there is no such coupon in the shop',
    "a message": "Upload failed\nError: image me.png is larger than five megabytes",
}


def test_a_report_loses_its_template_and_its_versions():
    report = BugReport.of(REPORT)
    assert report.title == "Expired coupon still gives a discount"
    assert report.prose == "The discount of a coupon is applied on the day after it expired."
    assert [line.split()[0] for line in report.code.splitlines()] == ["TypeError:", "at", "at", "at", "print(total)"]


def test_line_endings_make_no_difference():
    assert Query.of(REPORT.replace("\n", "\r\n"), None).parts == Query.of(REPORT, None).parts


def test_a_report_without_a_title_is_headed_by_its_first_sentence():
    assert BugReport.of(REPORT.partition("\n")[2]).title.startswith("The discount of a coupon")


@pytest.mark.parametrize("kind", NO_REPORTS)
def test_what_is_no_report(kind):
    assert BugReport.of(NO_REPORTS[kind]) is None


@pytest.mark.parametrize("index", ["shop", "shop_by_words"])
def test_frames_are_kept_but_do_not_all_come_before_the_subject(request, index):
    found = places(request.getfixturevalue(index).retrieve(REPORT, max_chars=2500))
    assert ("web/src/upload.js", "validateImage") in found
    assert "shop/pricing.py" in list(dict.fromkeys(file for file, _ in found))[:2]


def test_a_document_that_the_title_names_comes_first(shop_by_words):
    report = "Typo in docs/coupons.md\nThe sentence about an expired coupon has a wrong word in it."
    assert places(shop_by_words.retrieve(report))[0][0] == "docs/coupons.md"


@pytest.mark.parametrize("filling", ["<!--", "a.", "a ", "- ", "`", "1.1 ", "a/b.c:1\n", "https://", "a_", "*", " "])
def test_the_longest_odd_reports_are_answered(shop_by_words, filling):
    text = f"Is it?\nThe coupon is wrong for all of us, and has been so since the spring.\n{filling * 20_000}"[:19_999]
    assert shop_by_words.retrieve(f"{text}x")["question"] == f"{text}x"


def test_a_report_of_function_words_alone_matches_nothing():
    query = Query.of("It does not work\nThis is not what we want at all.", None)
    assert best_passages(Survey(corpus_of(SHOP), None, query), query, 1000) == []


def test_a_file_that_a_like_commit_changed_comes_first_from_then_on(tenant, repo):
    def module(number):
        return f"def refresh(panel):\n    return panel.redraw({number})\n"

    before = repo.commit({"a.py": module(1), "b.py": module(2)}, "Start")
    repo.commit({"b.py": module(3)}, "Stop the flicker")
    tenant.index(repo)
    report = "Flicker on refresh\nThe panel has a flicker whenever it is redrawn."
    assert places(tenant.retrieve(report))[0][0] == "b.py"
    assert places(tenant.retrieve(report, at=before))[0][0] == "a.py"
