"""What counts as a question. The command checks it too, without the cost of importing the messages."""

MAX_QUESTION_CHARS = 20_000


def check_question(question: str) -> str:
    if not question.strip():
        raise ValueError("is empty")
    if len(question) > MAX_QUESTION_CHARS:
        raise ValueError(f"is too long: {len(question):,} characters, and the limit is {MAX_QUESTION_CHARS:,}")
    return question
