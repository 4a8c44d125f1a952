"""What the gateway and the command agree on in order to sign in."""

COMMAND_CLIENT_ID = "gyrus"
DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"

RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource/mcp"
DEVICE_PATH = "/oauth/device"
TOKEN_PATH = "/oauth/token"
REVOCATION_PATH = "/oauth/revoke"
