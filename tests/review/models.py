"""The stand-ins, told what to say by words in a diff. They show how Gyrus treats answers, not how good answers are."""

import json
import re

from tests.standins.judge import StandinJudge
from tests.standins.writer import Reply


class ScriptedJudge(StandinJudge):
    """Doubts a diff that says DOUBTFUL, suspects one that says HARMFUL, and follows every link."""

    def _reply(self, request, dialect):
        answers = {name: {"type": "noul", "noul": _answer(each)} for name, each in request.body["questions"].items()}
        return super()._reply(request, dialect) | {"answers": answers}


def _answer(question):
    fields = question["instructions"]
    if not isinstance(fields, dict) or "link" in fields or "account for" in fields["question"]:
        return 0.9
    return 0.95 if ("DOUBTFUL" if "bug" in fields["question"] else "HARMFUL") in fields["diff"] else 0.02


def ruling(verdict, **options):
    return Reply(json.dumps({"reason": f"It reads as {verdict}.", "verdict": verdict}), **options)


def subject(request):
    """The symbol or file that the writer is asked about; None when it is asked to reconcile."""
    found = re.search(r'change to review: ([^\s:"]+)', request.prompt)
    return found and found[1]


def replying(revisions=(), otherwise=None, **by_subject):
    """For `StandinWriter.improvise`. A value is a verdict, or a response."""

    def improvise(request):
        if not (name := subject(request)):
            ids = {name: id_ for id_, name in re.findall(r'"Change (\w+): (\S+)', request.prompt)}
            revised = [{"change": ids[name], "verdict": verdict, "reason": "Together."} for name, verdict in revisions]
            return Reply(json.dumps({"summary": "All in all.", "revisions": revised}))
        said = by_subject.get(name, otherwise or "benign")
        return ruling(said) if isinstance(said, str) else said

    return improvise
