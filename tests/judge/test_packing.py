import random

import pytest

from gyrus_judge.packing import MAX_BATCH_QUESTIONS, MAX_BATCH_TOKENS, itemize, pack
from gyrus_shared.messages.judge import Choice, Noul, Score
from gyrus_shared.providers.tokens import estimate_tokens
from tests.standins.judge import QUESTION_TOKENS, REQUEST_TOKENS
from tests.standins.judge_answers import count_tokens

ALPHABETS = ['abcdef (){};\n\t"\\', "上传失败后重试を再試行", "повтор ", "🙂é a"]


def random_question(rng, longest):
    text = "".join(rng.choices(rng.choice(ALPHABETS), k=int(longest ** rng.random())))
    return rng.choice(
        [
            Noul(instructions={"question": "Relevant?", "code": text}),
            Choice(instructions=text, criteria={f"name{n}": None for n in range(rng.randint(2, 40))}),
            Score(instructions=[text], criteria=["no", "partly", "yes"]),
        ]
    )


@pytest.mark.parametrize("seed", range(25))
def test_batches_keep_the_order_and_the_limits_and_none_has_room_for_the_next_question(seed):
    rng = random.Random(seed)
    state = {"query": "".join(rng.choices(rng.choice(ALPHABETS), k=rng.choice([1, 200, 9_000])))}
    longest = rng.choice([50, 3_000, 30_000])
    questions = {str(n): random_question(rng, longest) for n in range(rng.randrange(200))}
    items = list(dict.fromkeys(itemize(state, questions).values()))

    batches = pack(items, estimate_tokens(state))

    assert [item for batch in batches for item in batch.items] == items
    for batch, following in zip(batches, [*batches[1:], None], strict=False):
        assert 1 <= len(batch.items) <= MAX_BATCH_QUESTIONS
        assert batch.tokens <= MAX_BATCH_TOKENS or len(batch.items) == 1
        billed = sum(QUESTION_TOKENS + count_tokens(item.question.model_dump()) for item in batch.items)
        assert batch.tokens >= REQUEST_TOKENS + count_tokens(state) + billed
        if following:
            full = len(batch.items) == MAX_BATCH_QUESTIONS
            assert full or batch.tokens + following.items[0].tokens > MAX_BATCH_TOKENS
        if len(batch.items) > 1:
            parts = batch.split(rng.choice([2, 4]))
            assert len(parts) > 1
            assert [item for part in parts for item in part.items] == batch.items


def test_an_answer_depends_on_the_state_and_the_question_but_not_on_its_name():
    question = Noul(instructions="Is it?")
    first = itemize("one", {"a": question, "b": question, "c": Noul(instructions="Is it not?")})
    second = itemize("two", {"z": question})
    assert first["a"] is first["b"]
    assert len({first["a"].digest, first["c"].digest, second["z"].digest}) == 3
    assert first["a"].question_digest == second["z"].question_digest


def test_cjk_text_counts_more_than_a_token_a_character():
    assert estimate_tokens("上传" * 500) >= 1_500
    assert estimate_tokens("ab" * 500) < 340
