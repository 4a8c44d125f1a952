"""Makes overlays as the command does, without starting it."""

from gyrus_cli.client import Gateway
from gyrus_cli.working_tree.sending import overlay_of


class Recording(Gateway):
    """Keeps what it sends."""

    def post(self, path, body):
        self.sent.append(body)
        return super().post(path, body)


def send(member, checkout, commit=None, name="project"):
    """The overlay's revision, and the requests that made it."""
    gateway = Recording(member.stack.url, member.key, is_local=True)
    gateway.sent = []
    repo = member.get(f"/api/repos/{name}")
    commit = commit or repo["commit"]
    revision = overlay_of(gateway, repo, checkout.path.resolve(), commit, is_ahead=checkout.head != commit, tell=print)
    return revision, gateway.sent


def overlay(member, checkout, commit=None, name="project"):
    return send(member, checkout, commit, name)[0]


def on_team_server(member, home):
    """The environment of a command whose server is not its own."""
    return {"GYRUS_URL": member.stack.url, "GYRUS_API_KEY": member.key, "GYRUS_HOME": str(home)}
