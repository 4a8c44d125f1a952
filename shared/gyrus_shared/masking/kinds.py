"""Kinds of text, which differ in how much evidence it takes to call a value a secret."""

import re
from enum import Enum, auto

from gyrus_shared.masking.env_files import ENV_FILE


class TextKind(Enum):
    CODE = auto()  # or prose: what follows `password =` may be a variable or a label, so it must look like a secret
    TYPED = auto()  # a question or a note, in which a pasted setting is a setting
    SETTINGS = auto()  # every value is a literal, so a password is one whatever it looks like
    ENV = auto()  # a secret name is enough to hide its value


_TEMPLATE = r"(?:\.(?:j2|jinja2?|erb|tpl|tmpl|template|example|sample|dist|in|bak|old|orig|local))*"
_SETTINGS = re.compile(
    r"(?:\.(?:ya?ml|toml|json[c5]?|properties|ini|cfg|cnf|conf|config|xml|plist|tfvars|tfstate|tf|hcl|pubxml|service)"
    r"|/(?:group|host)_vars/[^.]+"
    rf"|kubeconfig|/\.\w+/(?:config|credentials)|/\.(?:boto|terraformrc|dockercfg|gitconfig|yarnrc|msmtprc|muttrc)){_TEMPLATE}$"
)
# In these `password` is followed by a label, not by a password.
_TRANSLATIONS = re.compile(
    r"/(?:_?locales?|i18n|l10n|langs?|languages|translations?)/|/(?:messages|strings|labels|translations?)[^/]*$"
    r"|/(?:en|de|fr|es|it|pt|nl|ru|ja|ko|zh|[a-z]{2}-[a-z]{2})\.(?:json|ya?ml)$"
)
_ONE_SECRET = re.compile(
    r"/(?:master\.key|credentials/\w+\.key|\.vault[-_](?:token|pass\w*)(?:\.txt)?|\.?htpasswd|\.aws/credentials"
    r"|secrets/[\w-]*(?:password|token|key|secret)\.txt)$"
)


def kind_of(path: str) -> TextKind:
    path = f"/{path.lower()}"
    if ENV_FILE.fullmatch(path.rpartition("/")[2]) or _ONE_SECRET.search(path):
        return TextKind.ENV
    return TextKind.SETTINGS if _SETTINGS.search(path) and not _TRANSLATIONS.search(path) else TextKind.CODE
