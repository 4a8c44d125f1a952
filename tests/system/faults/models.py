"""The stand-in judge and writer, behind gates. Each says the same whenever it is asked the same."""

import json
import re

from tests.review.models import replying
from tests.standins.judge import StandinJudge
from tests.standins.writer import Reply, StandinWriter
from tests.system.faults.gates import TextGates

MERGING, SUMMARISING = "they all say the same thing", "Summarise what the team"
MOST_PER_CALL = 0.015  # US dollars: a short prompt, and the longest answer
MERGED = "We retry: the vendor drops the first call."


class GatedJudge(StandinJudge):
    """Says yes to everything, but that a diff is a bug or harmful only if it says DOUBTFUL."""

    def __init__(self):
        super().__init__(requests_per_second=1e6, tokens_per_second=1e9)
        self.gates = TextGates()

    def _reply(self, request, dialect):
        self.gates.pass_with(json.dumps(request.questions))
        answers = {name: {"type": "noul", "noul": _answer(each)} for name, each in request.body["questions"].items()}
        return super()._reply(request, dialect) | {"answers": answers}


def _answer(question):
    fields = question.get("instructions")
    screens = isinstance(fields, dict) and "diff" in fields and "link" not in fields
    is_plain = screens and "account for" not in fields["question"] and "DOUBTFUL" not in fields["diff"]
    return 0.02 if is_plain else 0.95


class GatedWriter(StandinWriter):
    def __init__(self):
        super().__init__()
        self.gates, self.improvise = TextGates(), self._improvise

    def env(self):
        return super().env() | {"GYRUS_WRITER_MAX_TOKENS": 1000}

    def _improvise(self, request):
        self.gates.pass_with(prompt := request.prompt)
        if MERGING in prompt:
            return Reply(MERGED)
        if SUMMARISING in prompt:
            return Reply(f"The team wrote of {', '.join(sorted(set(re.findall(r'[A-Z][a-z]+Service', prompt))))}.")
        if "verdict" not in prompt:
            return Reply()
        revisions = [("discount", "major_flaw")] if "def discount" in prompt else []
        return replying(revisions, otherwise="minor_flaw", rate="major_flaw")(request)
