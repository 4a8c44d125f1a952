"""What a change reaches, by following the code graph from the changed symbols to their users.

`changes.py` finds those symbols, `links.py` takes one step from a symbol, and `walk.py` repeats that.
`lookups/impact.py` puts them together.
"""
