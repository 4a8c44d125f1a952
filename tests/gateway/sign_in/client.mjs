// node client.mjs URL: the official client, knowing only the URL. It prints the address to open, and then a tool's reply.
import { once } from "node:events";
import { createServer } from "node:http";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const listener = createServer((_request, response) => response.end("Done.")).listen(0, "127.0.0.1");
await once(listener, "listening");
const redirectUrl = `http://127.0.0.1:${listener.address().port}/callback`;

const kept = {};
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "TypeScript client", redirect_uris: [redirectUrl] },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  redirectToAuthorization: (url) => console.log(url.href),
};
const transport = () => new StreamableHTTPClientTransport(new URL(process.argv[2]), { authProvider });
const client = new Client({ name: "test", version: "1" });

const first = transport();
await client.connect(first).catch((error) => error instanceof UnauthorizedError || Promise.reject(error));
const [request] = await once(listener, "request");
await first.finishAuth(new URL(request.url, redirectUrl).searchParams.get("code"));

await client.connect(transport());
kept.tokens.access_token = "outdated"; // so that it must refresh
console.log((await client.callTool({ name: "repositories", arguments: {} })).content[0].text);
process.exit();
