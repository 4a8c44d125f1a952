"""What a note is and how it is kept: its strength, tiers, merges, anchors and rows."""
