"""The work that a fault falls on: indexing, reports and a consolidation, all at once and each held half done."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import text

from tests.clients import Tenant
from tests.ingest.stored import dump, rows
from tests.memory.members import Member
from tests.repositories import GitRepo
from tests.review.reviewing import ALARMING, start
from tests.standins.forge import Forge
from tests.system.faults.models import MERGING

PARAPHRASES = ["The vendor drops the first call, so we retry.", "We retry because the vendor drops the first call."]
NOTES = [
    *PARAPHRASES,
    *(f"The BillingService uses Redis for its queue{end}" for end in ("", ".", "!")),
    *(f"The {name}Service depends on Postgres since release {n}." for n, name in enumerate(("Search", "Mail", "Tax"))),
]
LATE_SCOPE = "late"  # falls due as the victim restarts, so only a new tick from beat can start its pass

_NOTES = """
    SELECT n.scope, n.text, n.source, n.tier, n.archived_as, n.importance, n.uses, n.stale, n.anchored, n.model,
        holder.text, jsonb_path_query_array(n.history, '$[*].what')::text
    FROM notes n LEFT JOIN notes holder ON holder.id = n.replaced_by"""
_INDEXING = "lane IN ('index', 'vectors')"
_STORED = {
    "repositories": "SELECT name, tip, default_branch FROM repos",
    "jobs": f"SELECT name, kind, state, error FROM jobs JOIN repos ON repos.id = repo_id WHERE {_INDEXING}",
    "vectors": "SELECT space, passage, path, def_key, embedding::text FROM vectors",
    "notes": _NOTES,
    "relations": "SELECT text, subject_name, relation, object_name FROM relations JOIN notes ON id = note_id",
    "summaries": "SELECT scope, month, notes, text, writer FROM summaries",
}
_UNFINISHED = {
    "indexing": f"SELECT count(*) FROM jobs WHERE state = 'queued' AND {_INDEXING}",
    "reports": "SELECT count(*) FROM reports WHERE status = 'running'",
    "consolidation": "SELECT count(*) FROM memory_scopes JOIN memory_states USING (tenant_id) WHERE full_at < clock",
}
_SPENT = (
    "SELECT sum(cost) FROM usage",
    "SELECT sum(cost) FROM reports",
    "SELECT count(*) FROM report_exchanges WHERE answer IS NULL OR error IS NOT NULL",
    "SELECT count(*) FROM report_exchanges",
)


class Spent(NamedTuple):
    billed: float  # in the month's usage
    charged: float  # to the reports' caps, where a lost call counts for the most that it could have cost
    lost_exchanges: float
    exchanges: float


@dataclass
class Sources:
    shop: GitRepo  # is reviewed
    ledger: GitRepo  # has a history of several batches
    atlas: GitRepo
    forge: Forge  # hosts `remote`

    @classmethod
    def make(cls, folder, forge):
        shop, ledger, atlas = (GitRepo(folder / name) for name in ("shop", "ledger", "atlas"))
        cart = "from tax import rate\n\n\ndef total(net):\n    return net * rate()\n"
        shop.commit({"tax.py": _function("rate", 19), "cart.py": cart, "offers.py": _function("discount", 5)}, "Start")
        for tag, files in {
            "ruled": {
                "tax.py": _function("rate", "0  # DOUBTFUL"),
                "offers.py": _function("discount", "9  # DOUBTFUL"),
            },
            "screened": {"post.py": _function("postage", "4  # DOUBTFUL"), "wrap.py": _function("wrapping", 1)},
            "assessed": {**ALARMING, "cart.py": cart.replace("net * rate()", "net * (rate()  # DOUBTFUL")},
        }.items():
            shop.commit(files, f"Update {', '.join(files)}")
            shop.git("tag", tag)
        for year in range(55):
            ledger.commit({f"account{n}.py": _function(f"balance{n}", year * n + year) for n in range(12)})
        ledger.commit({"zz_late.py": _function("late_arrival", 1)})
        for repo in (atlas, forge.add("remote").git):
            for edition in range(3):
                repo.commit({f"{repo.path.name}_{n}.py": _function(f"place{n}", edition + n) for n in range(3)})
        return cls(shop, ledger, atlas, forge)


def _function(name, value):
    return f"def {name}():\n    return {value}\n"


class Work:
    """In a tenant of its own. `start` takes a `Holder`, which stops each piece of work at a gate or lets it run."""

    def __init__(self, stack, sources):
        self.tenant, self._sources, self._reports = Tenant(stack), sources, {}
        self.tenant.index(sources.shop)
        self._member = Member.founding(self.tenant)
        self._member.wait()
        for scope in (None, LATE_SCOPE):
            self._member.add_many(NOTES if scope is None else NOTES[2:], scope=scope)
        self._member.add("`rate` is set by law, and the TaxService reads it.", repo="shop", at="ruled~1")
        self._member.wait(days=40)

    def start(self, hold, *, pass_waits_for="writer"):
        """What has a time limit comes last."""
        tenant, sources = self.tenant, self._sources
        with hold.at_rows(tenant, "history"), hold.at_rows(tenant, "vectors"):
            self._index(sources.ledger.path, embed=True)
        with hold.at_rows(tenant, "tip"), hold.at_forge(sources.forge, "remote"):
            self._index(sources.atlas.path)
            self._index(sources.forge.clone_url("remote"))
        with hold.at_model(pass_waits_for, {"writer": MERGING, "judge": PARAPHRASES[0]}[pass_waits_for]):
            self.fall_due("")
        with hold.at_model("writer", "change to review: rate"):
            self._review("ruled")
        with hold.at_model("judge", "def postage"):
            self._review("screened")
        with hold.at_rows(tenant, "signals"):
            self._review("assessed")

    def fall_due(self, scope):
        rows(self.tenant, "DELETE FROM jobs WHERE kind = 'consolidation' AND key = :scope RETURNING 1", scope=scope)

    def unfinished(self):
        with self.tenant.db() as db:
            return {kind for kind, query in _UNFINISHED.items() if db.scalar(text(query))}

    def is_consolidating(self):
        return bool(rows(self.tenant, "SELECT 1 FROM jobs WHERE lane = 'memory' AND key = '' AND state = 'queued'"))

    def outcome(self):
        """All that the work has stored, less ids and times."""
        stored = {name: sorted(rows(self.tenant, query), key=repr) for name, query in _STORED.items()}
        return dump(self.tenant) | stored | {f"report {tag}": self._findings(tag) for tag in self._reports}

    def spent(self):
        return Spent(*(float(rows(self.tenant, query)[0][0]) for query in _SPENT))

    def _index(self, source, *, embed=False):
        self.tenant.post("/api/repos", source=str(source), embed=embed)

    def _review(self, tag):
        self._reports[tag] = start(self.tenant, tag, repo="shop")

    def _findings(self, tag):
        report = self.tenant.get(f"/api/reports/{self._reports[tag]}/export")
        return {name: report[name] for name in ("status", "problem", "fails_at", "commits")}
