import json
from types import SimpleNamespace

import pytest

from tests.gateway.sign_in.steps import Browser, Company, forge_settings, gateway_with, oidc_settings
from tests.standins.certificates import Authority
from tests.standins.identity import IdentityProvider
from tests.standins.loopback import Handler, Standin


class _Documents(Handler):
    def get(self):
        self.server.standin.asked.append(self.path)
        status, headers, document = self.server.standin.replies.get(self.path, (404, {}, {}))
        body = json.dumps(document).encode()
        self.send_head(status, headers | {"Content-Length": len(body)})
        self.wfile.write(body)


@pytest.fixture(scope="session")
def servers(stack, tmp_path_factory):
    """A gateway whose people sign in with OpenID, link GitHub accounts, and use clients with metadata documents."""
    authority = Authority(tmp_path_factory.mktemp("sign-in") / "authority")
    with (
        IdentityProvider() as provider,
        IdentityProvider() as forge,
        Standin(_Documents, authority.server_context()) as publisher,
        Standin(_Documents, authority.server_context()) as unlisted,
    ):
        for server in (publisher, unlisted):
            server.asked, server.replies = [], {}
        settings = oidc_settings(provider.base_url) | forge_settings("github", forge.base_url)
        settings |= {"GYRUS_CLIENT_HOSTS": publisher.host, "SSL_CERT_FILE": authority.file}
        with gateway_with(stack, settings) as url:
            yield SimpleNamespace(url=url, provider=provider, forge=forge, publisher=publisher, unlisted=unlisted)


@pytest.fixture
def url(servers):
    return servers.url


@pytest.fixture
def provider(servers):
    return servers.provider


@pytest.fixture
def company(stack):
    return Company(stack)


@pytest.fixture
def ana(provider, company):
    """Her group is admitted, to write everywhere."""
    company.admit(role="write", repos=None)
    return provider.add("ana", groups=[company.group])


@pytest.fixture
def signed_in(url, ana):
    return Browser(url).sign_in(ana)
