"""A company's questions, on loopback.

python -m benchmarks.load CLONES [PHASE ...] [--home FOLDER] [--seconds N] [--commits N] [--workers N]
"""
