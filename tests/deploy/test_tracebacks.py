import pytest
from pydantic import TypeAdapter
from sqlalchemy import text

from gyrus_shared.tracebacks import redacted_traceback

SOURCE = "quok" + "ka"  # a traceback shows our own lines


def logged(action):
    try:
        try:
            action()
        except Exception as error:
            raise ExceptionGroup(SOURCE, [RuntimeError(SOURCE)]) from error
    except ExceptionGroup as group:
        return redacted_traceback(group)
    raise AssertionError("it was meant to fail")


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda: {}[SOURCE], "KeyError"),
        (lambda: int(SOURCE), "ValueError"),
        (lambda: TypeAdapter(int).validate_python(SOURCE), "ValidationError: int (int_parsing)"),
        (lambda: SOURCE.missing, "AttributeError: 'str' object has no attribute 'missing'"),
    ],
)
def test_a_traceback_names_the_place_and_the_cause_but_not_the_value(action, cause):
    traceback = logged(action)
    assert cause in traceback
    assert "in <lambda>" in traceback
    assert SOURCE not in traceback


@pytest.mark.parametrize(
    ("statement", "cause"),
    [("SELECT CAST(:text AS integer)", "InvalidText"), ("INSERT INTO repos (name) VALUES (:text)", 'column "source"')],
)
def test_nor_what_postgres_quotes(tenant, statement, cause):
    def execute():
        with tenant.db() as db:
            db.execute(text(statement), {"text": SOURCE})

    traceback = logged(execute)
    assert cause in traceback
    assert SOURCE not in traceback
