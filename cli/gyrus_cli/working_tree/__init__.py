"""Gives the server a checkout's uncommitted files and unpushed commits, as an overlay.

scanning  asks git which paths may differ from a commit
reading   reads those, and keeps the ones that do differ, within the limits
masking   takes the secrets out of a file before it is sent
sending   sends hashes, and then whatever the server lacks
"""
