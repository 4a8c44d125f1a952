"""Which notes may be merged: with no judge, and at all."""

import pytest

from gyrus_memory.consolidation.duplicates import could_be_the_same, is_rewording
from gyrus_shared.masking import MARKER


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The vendor drops the first call.", "vendor drops the first call"),
        ("Don't call `flush_all` twice!", "Do not call flush_all twice."),
        ("FYI: the cache is warm,\nso it's quick.", "The cache is warm so it is quick"),
        ("キャッシュは毎晩消える", "キャッシュは毎晩消える"),
    ],
)
def test_rewordings(one, other):
    assert is_rewording(one, other)
    assert could_be_the_same(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("We retry because the vendor drops calls.", "The vendor drops calls, which is why we retry."),
        ("Migrate before the deploy.", "Migrate after the deploy."),
        ("The gateway calls the worker.", "The worker calls the gateway."),
        ("It is safe to restart.", "It is rarely safe to restart."),
        ("It is safe to restart.", "It is safe to restart?"),
        ("Use plan A for outages.", "Use plan for outages."),
        ("Keep size < limit.", "Keep size > limit."),
    ],
)
def test_only_a_judge_may_merge(one, other):
    assert not is_rewording(one, other)
    assert could_be_the_same(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The timeout is 30 seconds.", "The timeout is 60 seconds."),
        ("The ratio is 1.5 here.", "The ratio is 15 here."),
        ("The offset is -1.", "The offset is 1."),
        ("Retry three times.", "Retry five times."),
        ("Billing runs in Frankfurt.", "Billing runs in Dublin."),
        ("Call parse_header first.", "Call parse_footer first."),
        ("It is written in C++.", "It is written in C#."),
        ("The cache is thread safe.", "The cache isn't thread safe."),
        ("Deploy on Fridays.", "Never deploy on Fridays."),
        (f"The token is {MARKER}", f"The token is {MARKER}"),
    ],
)
def test_not_even_a_judge_may_merge(one, other):
    assert not is_rewording(one, other)
    assert not could_be_the_same(one, other)
