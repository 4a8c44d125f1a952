"""Reads from a forge who may read each of an organisation's repositories.

Asking each repository for all its readers would take more requests than a forge allows. So `teams.py` reads what opens
many repositories at once, and `collaborators.py` takes each repository's own list in turn.
"""
