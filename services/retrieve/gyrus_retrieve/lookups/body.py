"""The text of a symbol or a file at a commit."""

from gyrus_retrieve.across.subjects import follow_inwards
from gyrus_retrieve.context import Context, looking_at
from gyrus_retrieve.graph import Site
from gyrus_retrieve.history.renames import path_at
from gyrus_retrieve.lookups.subjects import follow, why_absent
from gyrus_shared.errors import BadInput, NotFound
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import Body, BodyRequest
from gyrus_shared.source.pieces import Piece

MAX_CHARS = 1_000_000  # a page; a single longer line is still given whole


def body(caller: Caller, request: BodyRequest) -> Body:
    with looking_at(caller, request.repo, request.at) as top:
        try:
            return _body(top, request)
        except NotFound:
            if not (request.name and (path := path_at(top, request.name))) or path == request.name:
                raise
        top.warnings.append(f"At {top.where} it is the file {path}.")
        return _body(top, request.model_copy(update={"name": path}))


def _body(top: Context, request: BodyRequest) -> Body:
    if request.name and (document := top.files.document(request.name)) and not document.pieces:
        return _empty_file(top, request.name)
    context, followed = follow_inwards(top, request) if request.submodules else (top, follow(top, request))
    if not (site := followed.site):
        raise NotFound(why_absent(context, followed))
    piece = Piece("") if followed.is_file else site.piece
    first, last = (1, site.source.document.starts[-1] - 1) if followed.is_file else (site.line, site.end_line)
    if first + request.offset > last:
        raise BadInput(f"`offset` is past the end: there are {last - first + 1:,} lines.")
    line, end_line = first + request.offset, _last_that_fits(site, first + request.offset, last)
    if end_line < last:
        context.warnings.append(f"Cut after line {end_line:,} of {last:,}. Go on with offset {end_line - first + 1}.")
    if piece.def_key(site.path) != followed.key:
        context.warnings.append(f"At {context.where} it is {piece.symbol or 'the file'} in {site.path}.")
    return Body(
        **context.place(site.path, piece),
        commit=top.commit,
        warnings=list(dict.fromkeys([*top.warnings, *context.warnings])),
        symbol=piece.symbol,
        kind=piece.kind,
        condition=piece.condition,
        line=line,
        end_line=end_line,
        total_lines=last - first + 1,
        code=site.source.document.lines(line, end_line),
    )


def _empty_file(context: Context, path: str) -> Body:
    piece = Piece("")
    return Body(
        **context.place(path, piece),
        commit=context.commit,
        warnings=context.warnings,
        symbol="",
        kind=piece.kind,
        condition="",
        line=1,
        end_line=0,
        total_lines=0,
        code="",
    )


def _last_that_fits(site: Site, line: int, last: int) -> int:
    source = site.source
    limit = source.offset_of(line) + MAX_CHARS
    return last if source.offset_of(last + 1) <= limit else max(line, source.line_at(limit) - 1)
