"""Add the secrets that docker-compose.yml needs to an env file. Those already there stay: the database knows them."""

import os
import secrets
import sys
from pathlib import Path

PREFIXES = {
    "GYRUS_OWNER_PASSWORD": "",
    "GYRUS_SERVICE_PASSWORD": "",
    "GYRUS_REDIS_PASSWORD": "",
    "GYRUS_FIRST_KEY": "gyr_",
    "GYRUS_SECRET_KEY": "",
    "GYRUS_GRAFANA_PASSWORD": "",
}


def main(path: Path) -> None:
    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+", encoding="utf-8") as file:
        os.fchmod(file.fileno(), 0o600)
        text = file.read()
        pairs = (line.partition("=") for line in text.splitlines())
        present = {name.strip() for name, _, value in pairs if value.strip()}
        missing = [name for name in PREFIXES if name not in present]
        if missing and text and not text.endswith("\n"):
            file.write("\n")
        file.writelines(f"{name}={PREFIXES[name]}{secrets.token_hex(32)}\n" for name in missing)
    print(f"Wrote {', '.join(missing)} to {path}" if missing else f"{path} has every secret already")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
