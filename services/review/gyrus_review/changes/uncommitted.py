"""An overlay is reviewed as one more commit. Its revision stands in for a hash, so look-ups can be made at it."""

from gyrus_shared.index.overlays import Overlay


def message_of(overlay: Overlay) -> str:
    if not overlay.message:
        return "Uncommitted changes, which have no message yet"
    return f"Unpushed commits, and any uncommitted changes, which have no message yet\n\n{overlay.message}"
