"""Decides which clustered notes are duplicates, and merges them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlalchemy import Connection, func, select

from gyrus_memory.conflicts.store import add_conflicts, conflicts_of
from gyrus_memory.consolidation.clustering import LONGEST_MERGED, MERGEABLE, Cluster
from gyrus_memory.consolidation.duplicates import could_be_the_same, is_rewording
from gyrus_memory.consolidation.providers import ask_judge_if_same, ask_writer
from gyrus_memory.consolidation.run import ConsolidationRun
from gyrus_memory.notes import tiers
from gyrus_memory.notes.anchoring import anchors_of, as_placed, attach
from gyrus_memory.notes.embedding import embedded
from gyrus_memory.notes.merges import merge_of
from gyrus_memory.notes.note import Note
from gyrus_memory.notes.store import IS_SOURCE, Editor, chunks, editing, load, load_ids
from gyrus_shared.database import among
from gyrus_shared.messages.notes import MAX_SOURCES, ArchivedAs, new_id
from gyrus_shared.messages.writer import Block
from gyrus_shared.providers import provider
from gyrus_shared.tables.notes import notes

GROUPS_AT_ONCE = 50

_COMBINE = (
    "Each block is a note from a software team's memory, and they all say the same thing. Write the one note that "
    "replaces them: as brief as the briefest, in their language, with every name and number exactly as given, and "
    "with nothing added. Reply with that note alone."
)

Group = list[Note]  # the first is a merge, or else the earliest


def merge_duplicates(run: ConsolidationRun, clusters: Sequence[Cluster]) -> int | None:
    """The clusters are of one audience. Gives the arrival of the first note that the judge still has to see."""
    with run.reading() as db:
        ids = {note_id for cluster in clusters for note_id in (cluster.note, *cluster.alike)}
        by_id = {note.id: note for note in load_ids(db, ids)}
        subjects, sizes = _subjects(db, list(by_id.values())), _sizes(db, list(by_id.values()))
    arrivals = {cluster.note: cluster.arrival for cluster in clusters}
    pairs = [
        (by_id[other], by_id[cluster.note])
        for cluster in clusters
        for other in cluster.alike
        if other in by_id and cluster.note in by_id and subjects[other] == subjects[cluster.note]
    ]
    verdicts = _verdicts(run, pairs)
    groups = _grouped([pair for pair, same in zip(pairs, verdicts, strict=True) if same], sizes)
    for chunk in chunks(groups, GROUPS_AT_ONCE):
        texts = {group[0].id: _text_for(run, group) for group in chunk if not group[0].is_merge}
        embeddings = embedded(texts)
        with editing(run.tenant) as editor:
            run.counts["merged"] += _merge(editor, chunk, texts, embeddings)
    return min((arrivals[new.id] for (_, new), same in zip(pairs, verdicts, strict=True) if same is None), default=None)


def _verdicts(run: ConsolidationRun, pairs: Sequence[tuple[Note, Note]]) -> list[bool | None]:
    verdicts: list[bool | None] = [is_rewording(old.text, new.text) for old, new in pairs]
    if provider("judge"):
        doubtful = [
            n for n, (old, new) in enumerate(pairs) if not verdicts[n] and could_be_the_same(old.text, new.text)
        ]
        for chunk in chunks(doubtful):
            for number, verdict in zip(chunk, ask_judge_if_same(run, [pairs[n] for n in chunk]), strict=True):
                verdicts[number] = verdict
    return verdicts


def _grouped(duplicates: Sequence[tuple[Note, Note]], sizes: Mapping[str, int]) -> list[Group]:
    """Each new note joins the group of its nearest duplicate that has room."""
    groups: dict[str, Group] = {}
    for old, new in duplicates:
        group = groups.setdefault(old.id, [old])
        if new.id not in groups and sizes.get(group[0].id, 1) + len(group) <= MAX_SOURCES:
            group.append(new)
            groups[new.id] = group
    return [group for note_id, group in groups.items() if group[0].id == note_id and len(group) > 1]


def _text_for(run: ConsolidationRun, group: Group) -> str:
    first = group[0]
    if all(is_rewording(first.text, note.text) for note in group[1:]):
        return first.text
    blocks = [Block(title=f"Note {number}", text=note.text) for number, note in enumerate(group, 1)]
    wording = ask_writer(run, _COMBINE, blocks, first.repo_id)
    is_faithful = wording and len(wording.text) <= LONGEST_MERGED and could_be_the_same(first.text, wording.text)
    return wording.text if wording and is_faithful else max((note.text for note in group), key=len)


def _merge(
    editor: Editor, groups: Sequence[Group], texts: Mapping[str, str], embeddings: Mapping[str, Mapping[str, str]]
) -> int:
    """Members went on working while the pass thought, so a group is merged only if all of it still may be."""
    ids = [note.id for group in groups for note in group]
    stored = {note.id: note for note in load(editor.db, among(notes.c.id, ids), MERGEABLE)}
    sizes, changes, new = _sizes(editor.db, list(stored.values())), [], {}
    for group in groups:
        if any(note.id not in stored for note in group) or sizes.get(group[0].id, 1) + len(group) > MAX_SOURCES + 1:
            continue
        head, *joining = (tiers.caught_up(stored[note.id], editor.now) for note in group)
        if head.is_merge:
            merge = merge_of(head, joining, editor.now)
            changes.append((stored[head.id], merge))
        else:
            blank = replace(head, id=new_id(), text=texts[head.id], source="merge", is_merge=True, history=())
            new[head.id] = merge = merge_of(blank.with_event("written", editor.now), joining, editor.now)
            joining.append(head)
        changes += ((stored[n.id], tiers.archived(n, ArchivedAs.MERGED, editor.now, None, merge.id)) for n in joining)
    editor.add(list(new.values()), {merge.id: embeddings.get(head, {}) for head, merge in new.items()})
    editor.save(changes)
    _inherit_conflicts(editor.db, {note.id: note.replaced_by for _, note in changes if note.replaced_by})
    for row in anchors_of(editor.db, new):
        attach(editor.db, row.repo_id, {new[row.note_id].id: [as_placed(row)]}, None)
    return sum(note.archived_as == ArchivedAs.MERGED for _, note in changes)


def _inherit_conflicts(db: Connection, merge_ids: Mapping[str, str]) -> None:
    """`merge_ids` is by source. What disputed a source disputes its merge."""
    inherited = (
        (merge_ids[source], each.model_copy(update={"other_id": merge_ids.get(each.other_id, each.other_id)}))
        for source, conflicts in conflicts_of(db, merge_ids).items()
        for each in conflicts
    )
    add_conflicts(db, inherited)


def _subjects(db: Connection, found: Sequence[Note]) -> Mapping[str, set[tuple[str, ...]]]:
    """The same words about different code are different notes."""
    subjects = defaultdict(set)
    for row in anchors_of(db, [note.id for note in found if note.repo_id]):
        subjects[row.note_id].add((row.def_key, *sorted({str(version["fingerprint"]) for version in row.versions})))
    return subjects


def _sizes(db: Connection, found: Sequence[Note]) -> dict[str, int]:
    merges = among(notes.c.replaced_by, [note.id for note in found if note.is_merge])
    return dict(
        db.execute(
            select(notes.c.replaced_by, func.count()).where(merges, IS_SOURCE).group_by(notes.c.replaced_by)
        ).all()
    )
