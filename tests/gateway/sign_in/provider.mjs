// node provider.mjs PORT CLIENT_ID SECRET REDIRECT_URI DOMAIN: a real OpenID provider, where any login has that domain.
// A file named LOGIN.left in the working directory disables an account.
import { existsSync } from "node:fs";
import Provider from "oidc-provider";

const [port, client_id, client_secret, redirect, domain] = process.argv.slice(2);
const grant_types = ["authorization_code", "refresh_token"];

new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id, client_secret, grant_types, redirect_uris: [redirect] }],
  claims: { email: ["email", "email_verified"], profile: ["preferred_username"] },
  rotateRefreshToken: true,
  findAccount: (_context, sub) =>
    existsSync(`${sub}.left`)
      ? undefined
      : { accountId: sub, claims: () => ({ sub, email: `${sub}@${domain}`, email_verified: true }) },
}).listen(Number(port), "127.0.0.1");
