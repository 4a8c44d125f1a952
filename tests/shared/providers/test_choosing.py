"""Which provider the settings choose. Nothing here sends a request."""

import pytest

from gyrus_shared.errors import BadInput
from gyrus_shared.providers import provider, providers, required_provider
from gyrus_shared.settings import settings

URL = "http://127.0.0.1:1/v1"
KEY = "k-$HOME-${HOME}-0123"
ENV_FILE = f"# café\nGYRUS_WRITER=anthropic\nGYRUS_WRITER_URL={URL}\nANTHROPIC_API_KEY={KEY}\n"


def test_a_key_switches_nothing_on(configure):
    configure(OPENROUTER_API_KEY=KEY, ANTHROPIC_API_KEY=KEY, VOYAGE_API_KEY=KEY, GYRUS_WRITER_API_KEY=KEY)
    assert providers() == []
    configure(GYRUS_EMBEDDER="local", GYRUS_JUDGE="off", GYRUS_WRITER="")
    assert providers() == []


def test_only_the_service_that_calls_a_provider_needs_its_key(configure):
    configure(GYRUS_JUDGE="OpenRouter", GYRUS_JUDGE_URL=URL)
    assert provider("judge").model == "typesafe/jev-1.14"
    with pytest.raises(BadInput, match="needs a key: set OPENROUTER_API_KEY"):
        required_provider("judge")
    configure(OPENROUTER_API_KEY=KEY)
    assert required_provider("judge").key() == KEY
    assert KEY not in repr((provider("judge"), settings()))
    configure(GYRUS_JUDGE_API_KEY="its-own")
    assert provider("judge").key() == "its-own"


def test_a_server_of_ones_own_is_never_sent_a_vendors_key(configure):
    configure(GYRUS_WRITER="openai-compatible", GYRUS_WRITER_URL=URL, GYRUS_WRITER_MODEL="m", OPENAI_API_KEY=KEY)
    assert provider("writer").key() is None


def test_a_price_belongs_to_a_model_and_can_be_set(configure):
    configure(GYRUS_WRITER="anthropic", GYRUS_WRITER_URL=URL)
    assert provider("writer").priced is True
    assert provider("writer").cost(1_000_000, 100_000) == 3
    configure(GYRUS_WRITER_MODEL="another", GYRUS_WRITER_INPUT_PRICE=4)
    assert not provider("writer").priced
    configure(GYRUS_WRITER_OUTPUT_PRICE=0)
    assert provider("writer").priced is True
    assert provider("writer").cost(1_000_000, 100_000) == 4


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"GYRUS_WRITER": KEY}, "GYRUS_WRITER names no known provider. Choose from anthropic, fireworks"),
        ({"GYRUS_WRITER": "openai-compatible"}, "needs GYRUS_WRITER_URL"),
        ({"GYRUS_WRITER": "fireworks"}, "needs GYRUS_WRITER_MODEL"),
        ({"GYRUS_WRITER": "anthropic", "GYRUS_WRITER_URL": "127.0.0.1:1"}, "must be an http"),
        ({"GYRUS_WRITER": "anthropic", "GYRUS_WRITER_URL": "http://127.0.0.1:port"}, "must be an http"),
        ({"GYRUS_WRITER": "anthropic", "GYRUS_WRITER_URL": f"http://me:{KEY}@127.0.0.1"}, "no login"),
        ({"GYRUS_WRITER": "anthropic", "ANTHROPIC_API_KEY": f"“{KEY}”"}, "characters that no key has"),
        ({"GYRUS_WRITER_INPUT_PRICE": "-1"}, "GYRUS_WRITER_INPUT_PRICE"),
        ({"GYRUS_JUDGE_RATE": "nan"}, "GYRUS_JUDGE_RATE"),
        ({}, "GYRUS_WRITER is not set"),
    ],
)
def test_a_bad_setting_is_named_and_no_key_is_repeated(configure, variables, said):
    configure(**variables)
    with pytest.raises(BadInput, match=said) as raised:
        required_provider("writer")
    assert "0123" not in str(raised.value)


@pytest.mark.parametrize(
    "data",
    [
        *(ENV_FILE.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        ("\ufeff" + ENV_FILE).encode("utf-16-be"),
        *(ENV_FILE.replace("\n", ending).encode() for ending in ("\r\n", "\r", " \n\n")),
        ENV_FILE.replace("\nG", "\nexport G").replace(f"={KEY}", f' = "{KEY}"  # mine').encode(),
        ENV_FILE.replace(KEY, f"'{KEY}'").rstrip().encode(),
    ],
)
def test_the_env_file_is_read_however_it_was_saved(configure, tmp_path, data):
    (tmp_path / ".env").write_bytes(data)
    assert provider("writer").url == URL
    assert provider("writer").key() == KEY


def test_a_broken_line_is_numbered_but_not_quoted(configure, tmp_path):
    (tmp_path / ".env").write_text(f"GYRUS_WRITER=anthropic\n\n\nANTHROPIC_API_KEY {KEY}\n")
    with pytest.raises(BadInput, match=r"^Line 4 of \S+ is not of the form NAME=VALUE\.$"):
        settings()


def test_the_environment_wins_and_the_working_directory_is_not_read(configure, tmp_path, monkeypatch):
    (tmp_path / ".env").write_text(ENV_FILE, encoding="utf-8")
    configure(GYRUS_WRITER="off")
    assert provider("writer") is None
    monkeypatch.delenv("GYRUS_WRITER")
    monkeypatch.chdir(tmp_path)
    configure(GYRUS_HOME=tmp_path / "another home")
    assert provider("writer") is None


@pytest.mark.parametrize(
    ("model", "price"),
    [
        ("claude-sonnet-5", 2),
        ("claude-opus-5", 5),
        ("claude-opus-5-5", 4),
        ("claude-haiku-4-5-20251001", 1),
        ("claude-opus-5-6", None),
    ],
)
def test_a_list_price_is_not_lent_to_a_later_version(configure, model, price):
    configure(GYRUS_WRITER="anthropic", GYRUS_WRITER_MODEL=model)
    assert (None if provider("writer").lacks_price else provider("writer").input_price) == price


@pytest.mark.parametrize(
    ("host", "key", "lacks_price"), [("127.0.0.1", "", False), ("127.0.0.1", "key", True), ("models.example", "", True)]
)
def test_only_a_keyless_server_on_this_machine_needs_no_price(configure, host, key, lacks_price):
    configure(
        GYRUS_WRITER="openai-compatible",
        GYRUS_WRITER_MODEL="any",
        GYRUS_WRITER_URL=f"http://{host}/v1",
        GYRUS_WRITER_API_KEY=key,
    )
    assert provider("writer").lacks_price is lacks_price
