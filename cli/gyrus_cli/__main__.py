"""The `gyrus` command."""

import sys

from gyrus_cli.loading import tune_for_a_command


def main() -> None:
    if sys.argv[1:2] != ["serve"]:
        tune_for_a_command()
    from gyrus_cli.main import main as run

    run()


if __name__ == "__main__":
    main()
