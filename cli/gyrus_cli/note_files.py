"""Notes as JSON files in YYYY/MM folders: writing an export, and reading one back."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gyrus_cli.client import Gateway
from gyrus_shared.errors import BadInput, GyrusError
from gyrus_shared.messages.memory import NewNote
from gyrus_shared.messages.note_transfer import Record
from gyrus_shared.rest import Json
from gyrus_shared.source.decoding import to_text
from gyrus_shared.validation import explain

FORMAT = 1
EXAMPLE = '[{"text": "…", "tags": ["ops"]}]'
MAX_FILE_BYTES = 2**29
NOTES_AT_ONCE, BYTES_AT_ONCE = 200, 900_000  # a request may have 1 MiB


def export_notes(gateway: Gateway, folder: Path, filters: Mapping[str, Any]) -> Json:
    try:
        if folder.exists() and any(folder.iterdir()):  # an older export's files could hold notes deleted since
            raise BadInput(f"{folder} is not empty. Name a new folder.")
        by_month = _fetch(gateway, filters)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it may hold private notes
        for month, records in by_month.items():
            file = folder / month[:4] / month[5:] / "notes.json"
            file.parent.mkdir(parents=True, exist_ok=True)
            records.sort(key=lambda record: (record["created_at"], record["id"]))
            text = json.dumps({"format": FORMAT, "memories": records}, ensure_ascii=False, indent=1)
            file.write_bytes(f"{text}\n".encode())
    except OSError as error:
        raise BadInput(f"Cannot write to {folder}: {error.strerror}.") from None
    total = sum(1 + len(record["sources"]) for records in by_month.values() for record in records)
    return {"folder": str(folder), "notes": total, "months": len(by_month)}


def import_notes(gateway: Gateway, path: Path) -> Json:
    """Every file is checked before anything is sent. A note with an `id` is restored, and one without is new."""
    files = sorted(file for file in path.rglob("*.json") if file.name[0] != ".") if path.is_dir() else [path]
    if not files:
        raise BadInput(f"{path} holds no .json file.")
    notes = [each for file in files for each in read_notes(file)]
    counts, warnings = Counter(imported=0, present=0, deleted=0), []
    try:
        for batch in _batches([each for each in notes if "id" in each]):
            reply = gateway.post("/api/memories/import", {"memories": batch})
            counts.update({name: reply[name] for name in counts})
            warnings += reply["warnings"]
        for batch in _batches([{"source": "import"} | each for each in notes if "id" not in each]):
            reply = gateway.post("/api/memories/batch", {"memories": batch})
            counts.update(imported=len(reply["ids"]))
            warnings += reply["warnings"]
    except GyrusError as error:
        raise type(error)(f"{error} Notes imported before that: {counts['imported']:,}.") from None
    return {**counts, "warnings": list(dict.fromkeys(warnings))}


def read_notes(file: Path) -> list[Json]:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{file} is larger than {MAX_FILE_BYTES >> 20} MB. Split it.")
        content = json.loads(to_text(file.read_bytes()))
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{file} is not JSON: {error}. Notes are a list such as {EXAMPLE}.") from None
    if isinstance(content, dict) and content.get("format", FORMAT) != FORMAT:
        raise BadInput(f"{file} has format {content['format']!r}, and this Gyrus reads {FORMAT}.")
    notes = content.get("memories", [content]) if isinstance(content, dict) else content
    if not isinstance(notes, list):
        raise BadInput(f'{file} must hold a list of notes, or {{"memories": [...]}}.')
    return [_checked(each, f"Note {number} of {file}") for number, each in enumerate(notes, 1)]


def _checked(content: object, place: str) -> Json:
    if not isinstance(content, dict):
        raise BadInput(f"{place} must be an object with a `text`.")
    model = Record if "id" in content else NewNote
    if unknown := content.keys() - model.model_fields.keys():  # a misspelt `visibility` would share a private note
        raise BadInput(f"{place} has a field that notes do not: {min(unknown)!r}.")
    try:
        return model.model_validate(content).model_dump(mode="json", exclude_unset=True)
    except ValidationError as error:
        raise BadInput(f"{place}: {explain(error.errors()[0])}") from None


def _fetch(gateway: Gateway, filters: Mapping[str, Any]) -> dict[str, list[Json]]:
    by_month, after = defaultdict(list), None
    while True:
        page = gateway.get("/api/memories/export", {**filters, "after": after})
        for record in page["memories"]:
            by_month[record["created_at"][:7]].append(record)
        if not (after := page["next"]):
            return by_month


def _batches(notes: Sequence[Json]) -> Iterator[list[Json]]:
    batch: list[Json] = []
    size = 0
    for each in notes:
        more = len(json.dumps(each))
        if batch and (size + more > BYTES_AT_ONCE or len(batch) == NOTES_AT_ONCE):
            yield batch
            batch, size = [], 0
        batch.append(each)
        size += more
    if batch:
        yield batch
