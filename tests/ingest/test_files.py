"""Files as they are found in real repositories. None may fail the repository."""

import json
import os
import random
import sys

import pytest

from gyrus_ingest.blobs import parser_pool
from gyrus_ingest.blobs.parser import BlobTask
from gyrus_ingest.blobs.reading import MAX_FILE_BYTES, REASONS
from tests.ingest.stored import everything, files_at, reasons, rows, symbol_changes

FRENCH = "# Calcule le coût d'une période d'été.\ndef coût(durée):\n    return durée * 2\n"
JAPANESE = "# 設定ファイルを読み込んで、結果を返します。\ndef load():\n    return 1\n"


def symbols_of(tenant, path):
    query = "SELECT symbol FROM symbol_changes WHERE path = :path AND symbol <> '' ORDER BY symbol"
    return [symbol for (symbol,) in rows(tenant, query, path=path)]


def test_encodings_and_line_endings_give_the_same_pieces_as_clean_files(tenant, repo):
    french = {
        "clean.py": FRENCH,
        "utf16.py": FRENCH.encode("utf-16"),
        "latin1.py": FRENCH.encode("latin-1"),
        "bom.py": FRENCH.encode("utf-8-sig"),
        "crlf.py": FRENCH.replace("\n", "\r\n"),
        "unfinished.py": FRENCH.rstrip(),
        "répertoire/名前 with space.py": FRENCH,
    }
    commit = repo.commit(french | {"sjis.py": JAPANESE.encode("shift_jis"), "empty.py": ""})
    tenant.index(repo)

    assert files_at(tenant, commit) == dict.fromkeys(french, FRENCH) | {"sjis.py": JAPANESE, "empty.py": ""}
    assert [symbols_of(tenant, path) for path in french] == [["coût"]] * len(french)
    assert rows(tenant, "SELECT count(*) FROM pieces WHERE symbol = 'coût'") == [(1,)]


def test_a_form_feed_is_no_line_break(tenant, repo):
    repo.commit({"a.c": "int one;\n\f\n/* page \f two */\nint frobnicate(void)\n{\n\treturn 2;\n}\n"})
    tenant.index(repo)

    found = tenant.retrieve("frobnicate")["evidence"][0]
    assert found["code"].split("\n")[4 - found["line"]] == "int frobnicate(void)"


def test_a_path_that_is_not_utf8(tenant, repo):
    commit = repo.commit({os.fsdecode(b"caf\xe9.py"): "PRICE = 1\n", "odd\n\t'\"%s*.py": "ODD = 1\n"})
    tenant.index(repo)

    assert files_at(tenant, commit) == {"caf\\xe9.py": "PRICE = 1\n", "odd\n\t'\"%s*.py": "ODD = 1\n"}


def test_a_path_too_long_for_an_index_row_is_shortened(tenant, repo):
    folders = "/".join(random.Random(level).randbytes(100).hex() for level in range(15))
    repo.commit({"a.py": "A = 1\n"})
    commit = repo.commit({f"{folders}/deep.py": "DEEP = 1\n"})
    tenant.index(repo)

    [path] = files_at(tenant, commit).keys() - {"a.py"}
    assert path[:100] == folders[:100]
    assert path[-8:] == "/deep.py"
    assert symbols_of(tenant, path) == ["DEEP"]


def test_odd_files_are_stored_whole_or_skipped_with_a_reason(tenant, repo):
    minified = "var a=function(b){return b+1};" * 175_000 + "\n"
    (repo.path / "link").symlink_to("/etc/passwd")
    repo.commit(
        {
            "app.min.js": minified,
            "big.log": b"x" * (MAX_FILE_BYTES + 1),
            "model.bin": f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12345\n",
            "noise.dat": random.Random(0).randbytes(4096),
            "notes.xyz": "Plain words.\n",
            "ok.py": "def fine():\n    pass\n",
        }
    )
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor/library")
    repo.git("commit", "--message=Add a submodule")
    tenant.index(repo)

    expected = {
        "app.min.js": "minified",
        "big.log": "too-large",
        "link": "symlink",
        "model.bin": "lfs-pointer",
        "noise.dat": "binary",
        "notes.xyz": "no-grammar",
        "vendor/library": "submodule",
    }
    assert reasons(tenant, repo.head) == expected | {"ok.py": None}
    stored = files_at(tenant, repo.head)
    assert sorted(stored) == ["app.min.js", "notes.xyz", "ok.py"]
    assert stored["app.min.js"] == minified
    [(size, entropy)] = rows(tenant, "SELECT size, entropy FROM blobs WHERE reason = 'binary'")
    assert size == 4096
    assert round(entropy) == 8
    assert tenant.retrieve("fine function")["evidence"][0]["file"] == "ok.py"

    groups = tenant.post("/api/coverage", source=str(repo.path))["groups"]
    shown = {path: (group["reason"], group["explanation"]) for group in groups for path in group["examples"]}
    assert shown == {path: (reason, REASONS[reason]) for path, reason in expected.items()} | {"ok.py": (None, None)}
    assert "its content is in Git LFS" in tenant.cli("coverage", repo.path).stdout


def test_a_header_with_20000_definitions(tenant, repo):
    lines = [f"#define STATUS_{number} {number}\n" for number in range(20_000)]
    repo.commit({"codes.h": "".join(lines)})
    lines[7000] = "#define STATUS_7000 (-1)\n"
    edit = repo.commit({"codes.h": "".join(["#define FIRST 0\n", *lines])})
    tenant.index(repo)

    assert len(set(symbols_of(tenant, "codes.h"))) == 20_001
    assert symbol_changes(tenant, edit) == ["added codes.h:FIRST", "updated codes.h:STATUS_7000"]


def test_syntax_errors_and_notebooks(tenant, repo):
    cell = {"cell_type": "code", "source": ["def train_model():\n", "    return 1"], "metadata": {}}
    notebook = {"cells": [cell | {"outputs": [{"text": ["zebra printed here"]}]}], "nbformat": 4}
    files = {
        "broken.py": "def before():\n    return 1\n\ndef broken(:\n    ???\n\ndef after():\n    return 2\n",
        "study.ipynb": json.dumps(notebook, indent=1) + "\n",
    }
    commit = repo.commit(files)
    tenant.index(repo)

    assert files_at(tenant, commit) == files
    assert {"before", "after"} <= set(symbols_of(tenant, "broken.py"))
    assert tenant.retrieve("train_model")["evidence"][0]["file"] == "study.ipynb"
    assert tenant.retrieve("zebra")["evidence"] == []


# The real parser process, but one path goes to a grammar that never returns, and one crashes it.
TREACHEROUS_PARSER = """
import os, signal
from tree_sitter_language_pack import get_parser
from gyrus_ingest.blobs import parser, reading

def outline(path, text, real=reading.outline):
    if path == "hangs.py":
        get_parser("cobol").parse(b"x")
    if path == "crashes.py":
        os.kill(os.getpid(), signal.SIGSEGV)
    return real(path, text)

reading.outline, parser.PARSE_CPU_SECONDS = outline, 1
parser.main()
"""


@pytest.mark.parametrize("path", ["hangs.py", "crashes.py"])
def test_a_grammar_that_hangs_or_crashes_costs_only_its_file_the_symbols(repo, monkeypatch, tmp_path, path):
    monkeypatch.chdir(tmp_path)  # for a core dump
    monkeypatch.setattr(parser_pool, "PARSER_COMMAND", [sys.executable, "-c", TREACHEROUS_PARSER])
    monkeypatch.setattr(parser_pool, "_pool", [parser_pool._Parser()] * parser_pool.SIZE)
    monkeypatch.setattr(parser_pool, "IDLE_SECONDS", -1)
    repo.commit({"good.py": "def good():\n    pass\n", path: "def bad():\n    pass\n"})
    files = [(name, f"{repo.git('rev-parse', f'HEAD:{name}')}:python") for name in (path, "good.py")]

    results = list(parser_pool.parse_all([BlobTask(repo.path / ".git/objects", files)]))
    parser_pool.stop_idle_parsers()

    assert [blob.reason for parsed in results for blob in parsed.blobs] == ["parser-failed", None]
    assert {(piece.symbol, piece.text) for parsed in results for piece in parsed.pieces.values()} == {
        ("", "def bad():\n    pass\n"),
        ("good", "def good():\n    pass\n"),
    }


def token(seed):
    return "ghp" + "_" + "".join(random.Random(seed).choices("abcdefghijkLMNOPQRSTU0123456789", k=36))


def private_key(seed):
    lines = ["".join(random.Random(seed + line).choices("ABCDEFghijkl0123456789+/", k=64)) for line in range(50)]
    return ["-----BEGIN RSA " + "PRIVATE KEY-----", *lines, "-----END RSA " + "PRIVATE KEY-----"]


def test_secrets_are_masked_in_every_version_and_a_changed_one_is_a_change(tenant, repo):
    def files(seed):
        return {
            "client.py": f'def connect():\n    return login("{token(seed)}")\n',
            "deploy.pem": "\n".join(private_key(seed * 100)) + "\n",
            ".env": f"PORT=8000\nDB_PASSWORD=walnut{seed}\n",
        }

    first = repo.commit(files(1), f"Use {token(3)} with https://robot:almond42@example.invalid/x", author=token(3))
    rotated = repo.commit(files(2))
    repo.commit(dict.fromkeys(files(2)))
    tenant.index(repo)

    stored = everything(tenant)
    secrets = [token(1), token(2), token(3), "almond42", "walnut", *private_key(100)[1:-1], *private_key(200)[1:-1]]
    assert [secret for secret in secrets if secret in stored] == []
    masked = files_at(tenant, first)
    assert {path: text.count("\n") for path, text in masked.items()} == {"client.py": 2, "deploy.pem": 52, ".env": 2}
    assert masked[".env"] == "PORT=8000\nDB_PASSWORD=[masked]\n"
    assert symbol_changes(tenant, rotated) == ["updated .env:", "updated client.py:connect", "updated deploy.pem:"]


def test_settings_are_masked_however_the_file_was_saved(tenant, repo):
    clean = "data:\n  a: b3R0ZXI=\nkind: Secret\n---\npassword: marmalade\n"
    saved = {
        "bom.yml": clean.encode("utf-8-sig"),
        "crlf.yml": clean.replace("\n", "\r\n").encode(),
        "utf16.yml": clean.encode("utf-16"),
        "unended.yml": clean.rstrip().encode(),
    }
    head = repo.commit(saved)
    tenant.index(repo)
    masked = clean.replace("b3R0ZXI=", "[masked]").replace("marmalade", "[masked]")
    assert files_at(tenant, head) == dict.fromkeys(saved, masked)


def test_settings_are_masked_without_changing_their_symbols_and_grep_says_so(tenant, repo):
    files = {
        "app.yml": "db:\n  password: §\n  port: 1\n",
        "app.toml": "[db]\npassword = §\nport = 1\n",
        "app.properties": "mail.password=§\n",
        "web.config": '<add key="MailPassword" value="§" />\n',
        "deploy.md": "# Deploying\n\n```\ndata:\n  a: §\nkind: Secret\n```\n",
    }
    code = "export const selectors = {\n  password: '#password',\n};\n"
    head = repo.commit({path: text.replace("§", "80417293") for path, text in files.items()} | {"a.ts": code})
    tenant.index(repo)
    assert files_at(tenant, head) == {path: text.replace("§", "[masked]") for path, text in files.items()} | {
        "a.ts": code
    }
    assert {found["file"] for found in tenant.get("/api/symbol/db.port")["definitions"]} == {"app.yml", "app.toml"}

    assert "masked in app.properties" in tenant.get("/api/grep", pattern="80417293")["warnings"][0]
    assert tenant.get("/api/grep", pattern="80417293", file="a.ts")["warnings"] == []
    assert tenant.get("/api/grep", pattern="#password")["warnings"] == []
