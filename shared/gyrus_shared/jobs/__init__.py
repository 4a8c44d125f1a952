"""Background work. Every job is a row in Postgres, so neither a dead worker nor an emptied Redis loses one.

`kinds` lists what there is to do, `queue` asks for it, `runner` claims it, and `job` is a claimed job with its lease.
"""
