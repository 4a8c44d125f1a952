"""The remarks that follow an excerpt's path and lines in its heading, in the command and over MCP."""

from gyrus_shared.rest import Json

OTHERS_NAMED = 3


def about_excerpt(excerpt: Json) -> str:
    notes, others = [excerpt["how"]], excerpt.get("also", [])
    if excerpt.get("uncommitted"):
        notes.insert(0, "uncommitted")
    if lines := excerpt.get("matched_lines"):
        notes.append(f"see line{'s' if len(lines) > 1 else ''} {', '.join(map(str, lines))}")
    if others:
        more = f" and {len(others) - OTHERS_NAMED} more" if len(others) > OTHERS_NAMED else ""
        notes.append(f"with {', '.join(others[:OTHERS_NAMED])}{more}")
    if omitted := excerpt.get("omitted"):
        notes.append(f"without lines {' and '.join(f'{first}-{last}' for first, last in omitted)}")
    return "; ".join(notes)
