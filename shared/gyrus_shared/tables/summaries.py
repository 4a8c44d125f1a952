"""A summary of each repository's tip, by which a question to very many of them chooses a few."""

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import BigInteger, Column, Integer, SmallInteger, Text

from gyrus_shared.search.summaries import WIDTH
from gyrus_shared.tables.index import repo_table

vocabulary = repo_table(
    "vocabulary",
    Column("term", BigInteger, primary_key=True),
    Column("weight", SmallInteger),  # how much the repository is about it, from 1 to search.summaries.FULL_WEIGHT
)

file_vectors = repo_table(
    "file_vectors",
    Column("number", Integer, primary_key=True),  # of the file version, with which the row is deleted
    Column("space", Text, primary_key=True),
    Column("path", Text),
    Column("embedding", HALFVEC(WIDTH)),  # the mean of its passages'; null if none of them has a vector
)
