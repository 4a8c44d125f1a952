"""Every secret here is made at run time, so that scanners find none in this file."""

import base64
import json
import random
import string
import textwrap

import pytest

from benchmarks import masking_cases as cases
from gyrus_shared.masking import MARKER, TextKind, kind_of, mask, mask_key_blocks


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def armour(label, body):
    return [f"-----BEGIN {label}-----", *body, f"-----END {label}-----"]


PRIVATE = "PRIVATE" + " KEY"
BODY = textwrap.wrap(base64.b64encode(random.Random(0).randbytes(202)).decode(), 64)
TOKENS = [
    "ghp_" + noise(36),
    "github_pat_" + noise(22) + "_" + noise(59),
    "glpat-" + noise(20),
    "AKIA" + noise(16, string.ascii_uppercase + "234567"),
    "xoxb-" + noise(12, string.digits) + "-" + noise(24),
    "sk_live_" + noise(24),
    "AIza" + noise(35),
    "sk-" + noise(48),
    "sk-proj-" + noise(60) + "_" + noise(40),
    "sk-ant-api03-" + noise(93) + "-AA",
    "sk-or-v1-" + noise(64, "0123456789abcdef"),
    "hf_" + noise(34),
    "npm_" + noise(36),
    "pypi-AgE" + noise(90),
    "eyJ" + noise(33) + ".eyJ" + noise(50) + "." + noise(43),
    "gyr_-" + noise(41) + "_",
    base64.b64encode("\n".join(armour(PRIVATE, BODY)).encode()).decode(),
]


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
@pytest.mark.parametrize(
    "line", ["{}", 'connect("{}")\n', "Remove {} from the script.", r'"first\n{}"', "İ 鍵は{}です"]
)
def test_known_tokens_are_masked_anywhere(token, line):
    assert mask(line.format(token)) == line.format(MARKER)


CREDENTIALS = [
    ("postgres://app:{}@db:5432/app", "tiger"),
    ("redis://:{}@cache", "p@ss:w0rd"),
    ("https://{}@git.test/a.git", noise(40, "0123456789abcdef")),
    ("https://hooks.slack.com/services/T01/B02/{}", noise(24)),
    ("curl -H 'Authorization: Bearer {}'", noise(30)),
    ('İ = [("Authorization", "Basic {}")]', base64.b64encode(b"admin:letmein").decode()),
    ('password = "{}"', "hunter2"),
    ('  "dbPassword": "{}",', "Tr0ub4dor&3"),
    ("'secret' => '{}',", noise(16)),
    ('API_KEY: str = "{}"', noise(32, "0123456789abcdef")),
    ('const AUTH_TOKEN: &str = "{}";', noise(24)),
    ('token := "{}"', noise(20)),
    ('config["SECRET_KEY"] = b"{}"', noise(24)),
    ('#define WIFI_PASSWORD "{}"', "summer2020"),
    ('char password[] = "{}";', "summer2020"),
    ("aws_secret_access_key = {}", noise(20) + "/" + noise(19)),
    ("  POSTGRES_PASSWORD: {}", "summer2020"),
    ("export DB_PASS={}", "summer2020"),
    ("  password: {} # rotate", noise(14)),
    ("<password>{}</password>", noise(14)),
    ('"Server=db;Password={};Pooling=true"', noise(14)),
    ("GET /v1/items?access_token={}&page=2", noise(30)),
    ("ENV DB_PASSWORD {}", noise(13)),
    ("CREATE ROLE app LOGIN PASSWORD '{}';", "tiger"),
    ("alter user app with password '{}';", "tiger"),
    ("  IDENTIFIED BY '{}';", "tiger"),
    ("create user a identified with sha2 by '{}';", noise(12)),
    ("curl -s -u bob:{} https://a.test", "tiger"),
    ("curl --user 'bob:{}' https://a.test", noise(12)),
    ("  -u bob:{} \\", "summer2020"),
    ("mysql --password={} app", "summer2020"),
    ("deploy --api-key {}", noise(24)),
    ('os.getenv("DB_PASSWORD", "{}")', "summer2020"),
    ("os.environ.get('API_TOKEN', default='{}')", noise(24)),
    ('os.environ.get("DB_PASSWORD") or "{}"', "summer2020"),
    ('process.env.X_SECRET || "{}"', noise(14)),
    ("process.env['X_SECRET'] ?? '{}'", noise(14)),
    ("- name: DB_PASSWORD\n  value: {}", "summer2020"),
    ('- name: "API_TOKEN"\n  value: "{}"', noise(24)),
    ("- {{name: DB_PASSWORD, value: {}}}", "summer2020"),
]


@pytest.mark.parametrize(("line", "secret"), CREDENTIALS, ids=range(len(CREDENTIALS)))
def test_only_the_credential_is_masked(line, secret):
    assert mask(line.format(secret)) == line.format(MARKER)


ORDINARY = [
    'password = request.form["password"]',
    "password = password2",
    "password: Uint8Array",
    "self.token = lexer.next_token()",
    'token = "T_INT32_LITERAL_VALUE"',
    "ctx->signingKey = P256r1_defaultSigner;",
    "secret = settings.OAUTH2_V1_SECRET",
    'PASSWORD = "${DB_PASSWORD}"',
    'password: "{{ vault_password2 }}"',
    'api_key = "your-api-key-1a2b3c4d"',
    'password = "password123"',
    'password = "Enter 8 characters"',
    'secret = "/run/secrets/db1"',
    'bypass = "stage2"',
    f'cache_key = "{noise(32)}"',
    f'publicKeyToken="{noise(16)}"',
    f'sha256 = "{noise(64, "0123456789abcdef")}"',
    "postgres://user:password@localhost/db",
    'f"postgres://{user}:{password}@{host}"',
    '"amqp://%s:%s@%s" % parts',
    "https://user:$TOKEN@git.test",
    "http://localhost:8080?mail=a@b.test",
    "ssh://git@git.test:22/a.git",
    "Authorization: Bearer $TOKEN",
    "Authorization: Basic authentication is off",
    "ENV PASSWORD_FILE /run/secrets/db1",
    "ENV DB_PASSWORD $PASSWORD_2",
    "a node is identified by 'ns1', and the password 'abc1234' is too short",
    "CREATE ROLE app PASSWORD '%s'",
    "IDENTIFIED BY '${DB_PASSWORD}'",
    "docker run -u user1:group1 app",
    'curl -u "$USER:$TOKEN" https://a.test',
    "curl -u user:password https://a.test",
    "login --password-file=keys2.txt --password PASSWORD --key server1.pem",
    'os.getenv("DB_HOST", "postgres16")',
    'process.env.X_SECRET || "development"',
    "- name: DB_HOST\n  value: postgres16",
    "- name: DB_PASSWORD\n  value: $(OTHER_2)",
    "task-" + noise(40),
    f'pem.replace("-----BEGIN {PRIVATE}-----", "").replace("-----END {PRIVATE}-----", "")',
    f'if (starts(s, "-----BEGIN {PRIVATE}-----"))\n    return parseTraditionalPrivateKeyFromPemString(s);',
    "\n".join(armour("CERTIFICATE", BODY)),
    "\n".join(armour("PUBLIC KEY", BODY)),
]


@pytest.mark.parametrize("text", ORDINARY, ids=range(len(ORDINARY)))
def test_ordinary_text_is_returned_untouched(text):
    assert mask(text) is text
    assert mask_key_blocks(text) is text


LAYOUTS = {
    "file": "\n".join,
    "json": lambda lines: json.dumps({"pem": "\n".join(lines), "id": "next"}),
    "json with escaped slashes": lambda lines: json.dumps("\r\n".join(lines)).replace("/", "\\/"),
    "yaml": lambda lines: "tls: |\n" + "".join(f"    {line}\n" for line in lines) + "port: 443\n",
    "c": lambda lines: "".join(f'    "{line}\\n"\n' for line in lines),
    "python": lambda lines: "".join(f'    b"{line}\\n"\n' for line in lines),
    "java": lambda lines: "".join(f'pem.append("{line}");\n' for line in lines),
    "comment": lambda lines: "".join(f"# {line}\n" for line in lines),
    "one line": " ".join,
}
KEYS = {
    "pkcs8": lambda body: armour(PRIVATE, body),
    "openssh": lambda body: armour(f"OPENSSH {PRIVATE}", body),
    "encrypted": lambda body: armour(f"RSA {PRIVATE}", ["Proc-Type: 4,ENCRYPTED", "DEK-Info: DES-CBC,0A1B", "", *body]),
    "pgp": lambda body: armour(f"PGP {PRIVATE} BLOCK", ["Version: 2", "", *body]),
    "putty": lambda body: ["Public-Lines: 1", noise(64), "Private-Lines: 5", *body, "Private-MAC: 0a1b"],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", KEYS)
def test_a_key_loses_its_body_and_nothing_else(kind, layout):
    text, masked = (LAYOUTS[layout](KEYS[kind](body)) for body in (BODY, [MARKER] * len(BODY)))
    assert mask_key_blocks(text) == mask(text) == mask(masked) == masked


def test_a_key_that_is_cut_off_is_masked_and_the_code_after_it_is_not():
    text = "\n".join([*armour(PRIVATE, BODY)[:3], "return", ""])
    assert mask(text).split("\n")[1:] == [MARKER, MARKER, "return", ""]


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("DB_PASSWORD=plain words # why\nPORT=8000\n", "DB_PASSWORD=[masked] # why\nPORT=8000\n"),
        ("export API_KEY='a b'\n", "export API_KEY='[masked]'\n"),
        ("# OLD_SECRET = abc\n", "# OLD_SECRET = [masked]\n"),
        ('TOKEN="a\\"b\n\nc"\nDEBUG=1\n', 'TOKEN="[masked]\n\n[masked]"\nDEBUG=1\n'),
        ('A_KEY="open\nB_KEY="b"\n', 'A_KEY=[masked]\nB_KEY="[masked]"\n'),
        ("DBPASS=#a\\\nb\n", "DBPASS=[masked]\n[masked]\n"),
        ("DATABASE_URL=mysql://app:" + "abc@db/app\n", "DATABASE_URL=mysql://app:[masked]@db/app\n"),
        ("//registry.test/:_authToken=abc\n", "//registry.test/:_authToken=[masked]\n"),
        ("machine a.test login me password abc\n", "machine a.test login me password [masked]\n"),
        ("db:5432:*:app:abc\n", "db:5432:*:app:[masked]\n"),
    ],
)
def test_env_files_lose_even_plain_secrets(text, masked):
    assert mask(text, TextKind.ENV) == mask(masked, TextKind.ENV) == masked


def test_harmless_settings_stay_readable():
    text = "SECRET=\nTOKEN= # fill in\nKEY=${OTHER}\nTOKEN_TTL=60\nKEY_FILE=a\nAUTH=true\nAUTHOR=me\nMAX_TOKENS=9\n"
    assert mask(text, TextKind.ENV) == text


def test_env_files_are_known_by_name():
    names = [".env", "app/.env.local", "prod.env", ".envrc", ".npmrc", ".netrc", "home/.aws/credentials"]
    names += ["env.bak", "env.local", "app/env.example", "env.prod.old", "prod.env.bak"]
    others = [
        "env.go",
        "env.ts",
        "env.test.ts",
        "bin/env",
        "env.py",
        "vite.env.ts",
        ".env/lib/site.py",
        ".environment",
        "credentials",
    ]
    assert [name for name in names + others if kind_of(name) is TextKind.ENV] == names


def test_masking_keeps_lines_is_idempotent_and_does_not_depend_on_pieces():
    rng = random.Random(4)
    parts = [*TOKENS, *ORDINARY, *(line.format(secret) for line, secret in CREDENTIALS)]
    parts = [part for part in parts if "\n  value" not in part]  # a pair's two lines are in one piece
    parts += [layout(key(BODY)) for layout in LAYOUTS.values() for key in KEYS.values()]
    for _ in range(500):
        text = "".join(part + rng.choice(["\n", "\n\n", " "]) for part in rng.choices(parts, k=5))
        assert "\n".join(map(mask, mask_key_blocks(text).split("\n"))) == mask(text)
        for kind in TextKind:
            masked = mask(text, kind)
            assert masked.count("\n") == text.count("\n")
            assert mask(masked, kind) == masked


@pytest.mark.parametrize(
    "unit",
    [
        *("a", " ", "key=", "token:a ", "://a:", "eyJ-", "sk-", "authorization ", "a:1:", "//", f"BEGIN {PRIVATE}----"),
        *("env.", "env ", "--a", " -u a:", "password '", "name: value: "),
        *("://a:b/", "password=", "<password>", "password: '", "pass is ", "mysql ", " login ", "auth:", "value=a "),
        *("kind: Secret\n", "kind: Secret\ndata: {", "ghs_1_.", "eyJ_", 'password" a="b"', ":@tcp(", "secret: |\n"),
        *("://a:b@", "cookie: ", "login(a,", "--pass', ", "pass:\n ", "bundle_a__", "password_a=", "\r\n"),
    ],
)
def test_long_lines_of_near_misses_finish(unit):
    """A pattern that backtracked would need minutes here."""
    text = " " + unit * (100_000 // len(unit))
    for kind in TextKind:
        assert mask(text, kind).count("\n") == text.count("\n")


def masked_case(case):
    return mask(case.text, kind_of(case.path) if case.path else TextKind.TYPED)


@pytest.mark.parametrize("case", cases.SECRETS + cases.LATER_SECRETS, ids=lambda case: case.template[-40:])
def test_a_secret_is_masked_where_people_leave_it(case):
    assert masked_case(case) == case._replace(secret=MARKER).text
    assert masked_case(case._replace(secret=MARKER)) == case._replace(secret=MARKER).text


@pytest.mark.parametrize("case", cases.HARMLESS + cases.LATER_HARMLESS, ids=lambda case: case.template[-40:])
def test_a_look_alike_is_left_alone(case):
    assert masked_case(case) == case.text


@pytest.mark.parametrize("login", ["https://u:ab/cd12", "ftp://bob:12/ab34XY"])
def test_a_password_with_a_slash_is_masked_though_it_reads_like_a_drive_or_a_port(login):
    assert mask(f"{login}@files.example.com/x") == f"{login.rpartition(':')[0]}:[masked]@files.example.com/x"
