"""An overlay as history shows it: one more step after its commit, with no hash and no author yet."""

from gyrus_shared.index.overlays import NOT_COMMITTED, Overlay
from gyrus_shared.messages.lookups import Authored
from gyrus_shared.overlay_terms import NO_COMMIT


def authorship_of(overlay: Overlay) -> Authored:
    date = overlay.created_at.replace(microsecond=0).isoformat()
    return Authored(commit=NO_COMMIT, author=NOT_COMMITTED, date=date, message="")
