"""Following calls, stopping where the answer ends, and saying what is absent."""

import itertools

import pytest

from gyrus_retrieve.language import is_foreign
from gyrus_shared.messages.retrieve import NOT_ENGLISH, NOTHING_FITS, WEAK_CHARS, WEAK_FIT
from tests.clients import Tenant
from tests.repositories import GitRepo
from tests.retrieve.shop import line_of

_NUMBERS = itertools.count()


def function(name, *statements):
    """Long enough to be a passage of its own, and no copy of another."""
    padding = (f"x{next(_NUMBERS)} = y + 1" for _ in range(20))
    return f"def {name}(y):\n" + "".join(f"    {each}\n" for each in (*padding, *statements))


# Only the first of each chain shares a word with any question.
HARBOUR = {
    "berth.py": "from one import alpha\n\n\n" + function("moor_vessel", "return alpha(y)"),
    "one.py": "from two import beta\n\n\n" + function("alpha", "return beta(y)"),
    "two.py": "from three import gamma\n\n\n" + function("beta", "return gamma(y)"),
    "three.py": "from four import delta\n\n\n" + function("gamma", "return delta(y)"),
    "four.py": function("delta", "return y"),
    "crane.c": '#include "ops.h"\n\nint hoist_container(struct ops *o)\n{\n\treturn o->go(1);\n}\n',
    "ops.h": "struct ops {\n\tint (*go)(int);\n};\n",
    "zeta.c": '#include "ops.h"\n\nstatic int omega(int n)\n{\n\treturn n;\n}\n\nstruct ops table = { .go = omega };\n',
    "tests/test_berth.py": function("test_a_vessel_is_moored", "assert moor_vessel(1)"),
    **{f"tolls/toll_{n}.py": function(f"toll_{n}", f"return y * vessel_{n}.length") for n in range(40)},
}


@pytest.fixture(scope="module")
def harbour(stack, tmp_path_factory):
    repo, tenant = GitRepo(tmp_path_factory.mktemp("following") / "harbour"), Tenant(stack)
    repo.commit(HARBOUR)
    tenant.index(repo)
    return tenant


def hows(reply):
    return {each["symbol"]: each["how"] for each in reply["evidence"]}


def size(reply):
    return sum(len(each["code"]) for each in reply["evidence"])


def test_a_function_brings_what_it_calls(harbour):
    found = hows(harbour.retrieve("How is a vessel moored?"))
    assert found["alpha"] == "called by moor_vessel"


def test_a_call_through_a_pointer_is_followed(harbour):
    found = hows(harbour.retrieve("How is a container hoisted?"))
    assert found["omega"] == "may be called by hoist_container, through an interface or a pointer"


def test_a_walk_gets_the_whole_path(harbour):
    found = hows(harbour.retrieve("Walk me through how a vessel is moored."))
    assert [found[name] for name in ("beta", "gamma", "delta")] == [
        "called by alpha",
        "called by beta",
        "called by gamma",
    ]


def test_a_walk_values_the_end_of_the_path_more_than_a_plain_question_does(harbour):
    plain, walk = (
        {each["symbol"]: each["score"] for each in harbour.retrieve(question, max_chars=9000)["evidence"]}
        for question in ("How is a vessel moored?", "How is a vessel moored, end to end?")
    )
    assert walk["delta"] / walk["moor_vessel"] > 1.5 * plain.get("delta", 0) / plain["moor_vessel"]


def test_the_test_that_shows_it_is_offered(harbour):
    leads = harbour.retrieve("How is a vessel moored?", max_chars=500, max_leads=8)["leads"]
    assert "test_a_vessel_is_moored" in [lead["symbol"] for lead in leads]


def test_the_size_follows_the_evidence_unless_a_budget_is_given(harbour):
    question = "How is a vessel moored?"
    free, filled = harbour.retrieve(question), harbour.retrieve(question, max_chars=40_000)
    assert size(free) < size(filled)
    assert harbour.retrieve(question, max_chars=40_000, stop_early=True)["evidence"] == free["evidence"]


def test_a_cut_function_has_its_gaps_and_its_matching_line_marked(shop_by_words):
    signature, statements = shop_by_words.retrieve("When is the treasurer notified?", max_chars=1000)["evidence"][:2]
    assert statements["matched_lines"] == [line_of("shop/audit.py", "notify_treasurer")]
    assert signature["omitted"][0] == [1, 1]
    assert signature["omitted"][1][0] == line_of("shop/audit.py", "    total = 0")
    assert signature["omitted"][1] == statements["omitted"][0]


def test_an_excerpt_names_the_other_symbols_in_it(shop_by_words):
    [excerpt] = shop_by_words.post("/api/read", names=["web/src/upload.js"])["evidence"]
    assert excerpt["also"] == ["validateImage", "uploadAvatar"]


def test_an_identifier_that_no_file_has_is_named(shop):
    reply = shop.retrieve("Does apply_discount call round_to_cents for an expired coupon?")
    assert (reply["fit"], reply["missing"]) == ("good", ["round_to_cents"])
    assert "round_to_cents" in reply["warnings"][-1]


def test_a_question_about_what_is_absent_gets_little(tenant, repo):
    repo.commit({f"toll_{n}.py": "\n".join(function(f"vessel_toll_{n}_{m}") for m in range(60)) for n in range(10)})
    tenant.index(repo)
    question = "Is the toll of a vessel in Stripe?"
    reply = tenant.retrieve(question)
    assert reply["fit"] == "weak"
    assert reply["missing"] == ["Stripe"]
    assert reply["warnings"][-1] == WEAK_FIT
    assert 0 < size(reply) <= WEAK_CHARS
    assert size(tenant.retrieve(question, max_chars=10_000)) > WEAK_CHARS
    assert tenant.retrieve(question, repos="*")["warnings"] == reply["warnings"]
    assert tenant.retrieve("What is the toll of a vessel?")["fit"] == "good"


def test_a_question_that_the_model_cannot_read_is_told_so(shop):
    warnings = shop.retrieve("企鹅如何孵蛋？")["warnings"]
    assert NOT_ENGLISH in warnings
    assert NOTHING_FITS not in warnings


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Was passiert, wenn die Datei zu groß ist?", True),
        ("¿Cómo se calcula el descuento?", True),
        ("Come viene calcolato lo sconto", True),
        ("Как работает parse_block_header?", True),
        ("parse_block_header是做什么的", True),
        ("Session cookie signing key rotation?", False),
        ("Which function prints '密码已经过期了请重新设置'?", False),
        ("How is the locale chosen among de, en and es?", False),
        ("Why did José remove the résumé parser?", False),
    ],
)
def test_which_questions_are_not_in_english(question, expected):
    assert is_foreign(question) == expected
