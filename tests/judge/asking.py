"""The judge's pipeline, run in this process against the stand-in."""

import time

from gyrus_judge.checking import check
from gyrus_judge.connection import ProviderConnection
from gyrus_judge.judging import judge
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.checks import CheckRequest
from gyrus_shared.messages.judge import Choice, JudgeRequest, Noul, Priority, Score
from gyrus_shared.providers import provider
from gyrus_shared.queueing import queues
from gyrus_shared.settings import settings

EACH_TYPE = {
    "noul": Noul(instructions="retry the upload", criteria={"true": "It does.", "false": "It does not."}),
    "choice": Choice(instructions="Which?", criteria={"parse": None, "upload": "Sends a file"}),
    "score": Score(instructions="the upload", criteria=["none", "some", "all"]),
}


def candidates(count, chars=30, name="c"):
    code = "x = y + 1\n" * (chars // 10)
    return {f"{name}{n}": Noul(instructions={"question": "Is it?", "code": f"{name}{n} {code}"}) for n in range(count)}


def request(questions, seconds=40, **fields):
    defaults = {"state": {"query": "retry upload"}, "repos": [], "priority": Priority.QUESTION, "max_cost": 1}
    return JudgeRequest(questions=questions, deadline=time.time() + seconds, **(defaults | fields))


class Judge:
    def __init__(self, tenant, standin, monkeypatch):
        self.tenant, self.standin, self._monkeypatch, self._links = tenant, standin, monkeypatch, []
        self.start()
        # An earlier test's stand-in may have had the same port.
        for key in queues.redis().keys(f"gyrus:judge:{self.link.endpoint}:*"):
            queues.redis().delete(key)

    def start(self, dialect="typesafe", rates=(1e6, 1e9), **env):
        """As another worker would start. Later calls go to it."""
        for name, value in (self.standin.env(dialect) | env).items():
            self._monkeypatch.setenv(name, value)
        settings.cache_clear()
        self.link = ProviderConnection(provider("judge"), *rates)
        self._links.append(self.link)

    def ask(self, questions, tenant=None, **options):
        judged = judge(self.link, Caller(tenant_id=(tenant or self.tenant).id), request(questions, **options))
        assert sorted([*judged.answers, *judged.unjudged]) == sorted(questions)
        return judged

    def check(self):
        return check(self.link, Caller(tenant_id=self.tenant.id), CheckRequest())

    def close(self):
        for link in self._links:
            link.close()
