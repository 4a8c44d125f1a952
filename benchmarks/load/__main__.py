import argparse
import json
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks import load
from benchmarks.load import phases
from benchmarks.load.company import REPOSITORIES, TENANTS, company_in
from benchmarks.load.traffic import Questions, for_seconds, put_load, summary

# Each with its share of --seconds.
PHASES = {
    "steady": (phases.steady, 1),
    "indexing": (phases.while_indexing, 0.4),
    "overload": (phases.past_capacity, 0.15),
    "pools": (phases.hot_repository, 0.1),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=load.__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("phases", nargs="*", metavar="PHASE", help=f"of {', '.join(PHASES)}; all by default")
    parser.add_argument("--home", type=Path, help="keeps the index for the next run")
    parser.add_argument("--seconds", type=float, default=300, help="of the steady phase")
    parser.add_argument("--warm-up", type=float, default=60, metavar="SECONDS")
    parser.add_argument("--commits", type=int, default=50, help="that are asked about, in all repositories together")
    parser.add_argument("--workers", type=int, default=1, help="of retrieve; `pools` reads the log of the first only")
    options = parser.parse_args()
    repos = TENANTS * len(REPOSITORIES)
    commits_each = [max(1, (options.commits + place) // repos) for place in range(repos)]
    with (
        tempfile.TemporaryDirectory(prefix="gyrus-benchmark-") as scratch,
        company_in((options.home or Path(scratch)).resolve(), options.clones.resolve()) as company,
        ExitStack() as workers,
    ):
        for _ in range(1, options.workers):
            workers.enter_context(company.retrieve_worker("default"))
        questions = Questions(company, commits_each)
        cold = put_load(company.stack.url, phases.everyone(company, questions), for_seconds(options.warm_up))
        _print("from_cold", summary(cold))
        for name in options.phases or PHASES:
            run, share = PHASES[name]
            _print(name, run(company, questions, share * options.seconds))


def _print(phase: str, figures: phases.Figures) -> None:
    print(json.dumps({"phase": phase, **figures, "load_average": round(os.getloadavg()[0], 1)}), flush=True)


main()
