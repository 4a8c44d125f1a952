"""A simulated year on the real stack. Each move between tiers has to show in what a recall returns."""

from tests.harness import eventually

BACKUPS = [
    "Postgres backups are taken every night by the backup job.",
    "Restoring a Postgres backup needs the backup encryption key.",
    "Postgres backups are kept in cold storage for a year.",
    "The Postgres backup job pages the on-call engineer when it fails.",
    "A Postgres backup is restored and checked each week.",
    "Postgres backups of the replica are slower than those of the primary.",
    "Old Postgres backups are pruned by the backup job.",
]


def test_a_year(owner):
    colleague = owner.teammate("colleague")
    used = owner.add("The payment vendor drops the first call after a deploy.")
    idle = owner.add("The search cluster needs a warm cache before load tests.")
    pinned = owner.add("Invoices are numbered per country, by law.", pinned=True)
    vendor, cache, invoices = "why does the payment vendor drop a call", "warm cache for load tests", "invoice numbers"

    # January. A shared note reaches a teammate at once, and recalls that find it useful promote it.
    first = colleague.recall(vendor)[0]
    assert (first["id"], first["tier"], first["strength"]) == (used, "working", 0.5)
    assert colleague.peek(vendor)[used]["score"] > first["score"]
    assert owner.show(idle)["uses"] == 1
    assert owner.consolidate(full=False) == {"rescored": 1, "promoted": 1}
    assert owner.peek(vendor)[used]["tier"] == "semantic"

    # Ten days halve an episode, but hardly touch what is established.
    fresh = owner.peek(cache)[idle]
    owner.wait(days=10)
    halved = owner.peek(cache)[idle]
    assert halved["strength"] == 0.25
    assert halved["score"] < fresh["score"]
    assert owner.peek(vendor)[used]["strength"] > 0.6

    # February. The idle note fades into the archive, where it counts for less, and its month is summarised.
    owner.wait(days=25)
    before = owner.peek(cache)[idle]["score"]
    assert owner.consolidate() == {"archived": 1, "summarised": 1}
    assert owner.peek(cache)[idle]["score"] < before
    [summary] = owner.tenant.post("/api/memories/recall", query="what did we learn in January 2030")["summaries"]
    assert summary["month"] == "2030-01"
    assert summary["notes"] == 3
    assert "warm cache" in summary["text"]
    assert owner.listed(tier="archive", search="warming clusters") == [idle]

    # March. A recall thaws it.
    owner.wait(days=30)
    found = owner.recall(cache)[0]
    assert (found["id"], found["tier"], found["thawed"]) == (idle, "archive", True)
    assert owner.peek(cache)[idle]["score"] > found["score"]
    assert owner.story(idle) == ["written", "faded", "thawed"]

    # April. Two people learn the same, and are recalled as one until the merge is undone.
    owner.wait(days=30)
    twins = [
        owner.add("The staging queue is emptied on Sundays."),
        colleague.add("Staging queue is emptied on Sundays"),
    ]
    assert set(twins) <= owner.peek("staging queue").keys()
    assert owner.consolidate()["merged"] == 2
    merge = next(iter(owner.peek("staging queue").values()))
    assert set(merge["sources"]) == set(twins)
    assert set(twins) & owner.peek("staging queue").keys() == set()
    owner.do("unmerge", merge["id"])
    assert "merged" not in owner.consolidate()
    assert set(twins) <= owner.peek("staging queue").keys()

    # May. One is corrected and the other forgotten, and no recall brings either back.
    owner.wait(days=20)
    correction = colleague.do("correct", twins[0], text="The staging queue is emptied on Mondays.")["id"]
    colleague.do("forget", twins[1])
    assert {correction, *twins} & {memory["id"] for memory in owner.recall("staging queue Sundays")} == {correction}
    assert [owner.show(twin)["archived_as"] for twin in twins] == ["superseded", "forgotten"]

    # June. A new topic spawns a specialist, and the graph leads to a note that shares no word with the query.
    owner.wait(days=30)
    owner.add_many(BACKUPS)
    owner.add("BillingService depends on LedgerStore.")
    far = owner.add("LedgerStore uses Cassandra.")
    assert owner.tenant.get("/api/specialists")["total"] == 1
    owner.consolidate()
    assert owner.peek("BillingService")[far]["path"]
    assert "specialist" in owner.recall("how are Postgres backups restored")[0]["how"]

    # August. Unwoken, the specialist is pruned; its notes stay.
    owner.wait(days=60)
    assert owner.consolidate()["pruned"] == 1
    found = owner.peek("how are Postgres backups restored")
    assert found
    assert not any("specialist" in memory["how"] for memory in found.values())

    # New Year's Eve. Even established knowledge has faded by now, but not what was pinned.
    owner.wait(days=159)
    owner.consolidate()
    assert owner.peek(vendor)[used]["tier"] == "archive"
    assert [owner.peek(invoices)[pinned][field] for field in ("tier", "strength")] == ["semantic", 0.5]


def test_buffers_overflow_per_member_and_scope(owner):
    weak = owner.add("The lighthouse lamp is checked at dusk.", importance=0.3)
    theirs = owner.teammate("colleague").add("A teammate's note.")
    apart = owner.add("A note in another scope.", scope="apart")
    owner.wait(minutes=1)
    crowd = owner.add_many([f"Shard {number} is healthy." for number in range(64)])
    before = owner.peek("lighthouse lamp")[weak]
    assert before["tier"] == "episodic"

    owner.add_many([f"Node {number} was restarted." for number in range(256)])
    after = owner.peek("lighthouse lamp")[weak]
    assert after["archived_as"] == "overflow"
    assert after["score"] < before["score"]
    assert [owner.show(note)["tier"] for note in (theirs, apart, crowd[0])] == ["working", "working", "episodic"]
    page = owner.tenant.get("/api/memories", scope="", author="owner")
    assert page["tiers"] == {"working": 64, "episodic": 256, "semantic": 0, "archive": 1}


def test_beat_runs_the_passes_that_are_due(owner):
    twins = [owner.add(text, scope="idle") for text in ("Builds are cached by branch.", "builds are cached by branch")]
    fleeting = owner.add("The office is closed today.", importance=0.05001, scope="busy")
    busy = [owner.add(text, scope="busy") for text in ("Tests run in parallel.", "tests run in parallel")]
    owner.wait(minutes=1)
    owner.edit(busy[0], tags=["ci"])
    owner.wait(minutes=14, beat=True)
    eventually(lambda: owner.show(twins[0])["archived_as"] == "merged" and owner.show(fleeting)["tier"] == "archive")
    assert owner.show(busy[0])["archived_as"] is None
