"""Makes overlays of members' uncommitted files. Nothing of them enters the tables that history is read from.

pipeline   the whole pipeline
blobs      finds each file's content among the commits' and the member's own, and reads what is new
changes    what the files do to the commit beneath them
layers     their segment
storage    stores an overlay, and clears old ones
"""
