"""The stages of indexing. Each is a function that does a few seconds of a job, and can be cut short anywhere.

    tip.index_tip             fetches, stores the files at the tip, and lists the commits. Then:
      vectors.embed_tips      embeds those files
      history.index_history   works out what each commit changed, oldest first. Then:
        vectors.embed_past    embeds older versions

`background/runner.py` runs them, and asks for the next. The other modules here are their parts.
"""
