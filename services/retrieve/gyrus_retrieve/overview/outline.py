"""A file's symbols, from its top."""

from gyrus_retrieve.graph import Site, Source
from gyrus_shared.messages.overview import OutlineRow
from gyrus_shared.source.documents import Document

SIGNATURE_CHARS = 120


def outline_of(document: Document) -> list[OutlineRow]:
    source, rows = Source(document), []
    for site in (Site(source, place) for place, piece in enumerate(document.pieces) if piece.head):
        piece = site.piece
        signature = " ".join(piece.text.split("\n")[piece.lines_before_name()][: 2 * SIGNATURE_CHARS].split())
        rows.append(
            OutlineRow(
                file=document.path,
                symbol=piece.symbol,
                def_key=site.def_key,
                kind=piece.kind,
                line=site.line,
                end_line=site.end_line,
                depth=piece.depth,
                signature=signature[:SIGNATURE_CHARS],
            )
        )
    return rows
