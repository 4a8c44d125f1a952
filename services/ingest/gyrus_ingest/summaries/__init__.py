"""A summary of each repository's tip, by which a question to very many of them chooses a few.

updating      says when a summary is outdated, and brings it up to date
vocabulary    the tip's terms, from the postings of its segments
file_vectors  a vector for each of the tip's files
"""
