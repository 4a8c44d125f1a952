"""Tokens that their issuers made recognisable."""

import base64
import re
from collections.abc import Iterator

from gyrus_shared.masking.spans import Span, long_runs

# Each starts with a literal, so that the search passes over it at once.
_FORMATS = (
    r"ghs_\d{1,20}+_[\w.-]{30,}(?<!\.)",  # GitHub's installation tokens: an app's id and a JWT
    r"gh[pousr]_[A-Za-z0-9]{30,}+",  # GitHub
    r"github_pat_\w{40,}+",
    r"gl(?:pat|ptt|dt|rt|cbt|ft|imt|oas|soat|agent|ffct|rtr|wt)-[\w-]{20,}+(?:\.\w\w\.\w{9})?",  # GitLab
    r"AKIA[A-Z0-9]{16}\b",  # AWS
    r"ASIA[A-Z0-9]{16}\b",
    r"xox[abeoprs]-\d[A-Za-z0-9-]{15,}+",  # Slack
    r"xapp-\d-[A-Za-z0-9-]{20,}+",
    r"sk_(?:live|test)_[A-Za-z0-9]{16,}+",  # Stripe
    r"rk_(?:live|test)_[A-Za-z0-9]{16,}+",
    r"whsec_[A-Za-z0-9+/=]{24,}+",
    r"AIza[\w-]{35,}+",  # Google
    r"GOCSPX-[\w-]{24,}+",
    r"ya29\.[\w.-]{30,}+",
    r"sk-(?:(?:ant|proj|svcacct|admin|or-v1)-[\w-]{24,}+|[A-Za-z0-9]{32,}+)",  # Anthropic, OpenAI, OpenRouter
    r"gsk_[A-Za-z0-9]{48,}+",  # Groq
    r"hf_[A-Za-z0-9]{34,}+",  # Hugging Face
    r"npm_[A-Za-z0-9]{36,}+",
    r"pypi-AgE[\w-]{40,}+",
    r"dckr_pat_[\w-]{24,}+",  # Docker Hub
    r"SG\.[\w-]{22}\.[\w-]{43}",  # SendGrid
    r"shp(?:at|ca|pa|ss)_[0-9a-f]{32}",  # Shopify
    r"do[opr]_v1_[0-9a-f]{64}",  # DigitalOcean
    r"hv[sbr]\.[A-Za-z0-9][\w-]{23,}+",  # Vault
    r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    r"eyJ(?<!-eyJ)[\w-]{8,500}+\.eyJ[\w-]{4,}+\.[\w-]{16,}+",  # JWT
    r"gyr_[\w-]{43,}+",
    r"xai-[A-Za-z0-9]{60,}+",
    r"pplx-[A-Za-z0-9]{40,}+",  # Perplexity
    r"nvapi-[\w-]{60,}+",  # NVIDIA
    r"r8_[A-Za-z0-9]{37,}+",  # Replicate
    r"pcsk_\w{50,}+",  # Pinecone
    r"lsv2_(?:pt|sk)_\w{32,}+",  # LangSmith
    r"ABSK[A-Za-z0-9+/]{100,}+={0,2}",  # Amazon Bedrock
    r"ntn_[A-Za-z0-9]{40,}+",  # Notion
    r"lin_api_[A-Za-z0-9]{40,}+",  # Linear
    r"ATATT3[\w=-]{100,}+",  # Atlassian
    r"dapi[0-9a-f]{32}\b",  # Databricks
    r"gl(?:sa_[A-Za-z0-9]{32}_[0-9a-f]{8}|c_eyJ[\w+/=]{30,}+)",  # Grafana
    r"sntry(?:s_eyJ[\w+/=]{40,}+|u_[0-9a-f]{64})",  # Sentry
    r"sb(?:_secret_[\w-]{22,}+|p_[0-9a-f]{40})",  # Supabase
    r"tskey-[a-z]{3,8}+-[A-Za-z0-9-]{30,}+",  # Tailscale
    r"dp\.(?:pt|st|ct|sa)\.[\w.-]{40,}+",  # Doppler
    r"pul-[0-9a-f]{40}",  # Pulumi
    r"PMAK-[0-9a-f]{24}-[0-9a-f]{34}",  # Postman
    r"rubygems_[0-9a-f]{48}",
    r"sq0(?:atp|csp)-[\w-]{22,}+",  # Square
    r"pscale_(?:tkn|pw|oauth)_[\w.=-]{32,}+",  # PlanetScale
    r"ops_eyJ[\w+/=]{100,}+",  # 1Password
    r"atlasv1\.[\w=-]{60,}+",  # Terraform Cloud
    r"eyJhdXRocyI6[A-Za-z0-9+/]{20,}+={0,2}",  # Docker's config.json in base64
)
# Kubernetes keeps whole PEM files in base64, certificates as well as keys.
_ENCODED_PEM = r"LS0tLS1CRUdJTi(?P<pem>[A-Za-z0-9+/]{50,}+)={0,2}"
_TOKEN = re.compile(rf"(?<![A-Za-z0-9](?<!\\[nrt]))(?:{'|'.join(_FORMATS)}|{_ENCODED_PEM})", re.ASCII)


def token_spans(text: str) -> Iterator[Span]:
    for start, end in long_runs(text):
        for token in _TOKEN.finditer(text, start, end):
            if not token["pem"] or b"PRIVATE" in base64.b64decode(token[0][:64]):
                yield token.span()
