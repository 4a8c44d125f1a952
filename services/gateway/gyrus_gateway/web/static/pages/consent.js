// A member lets an MCP client, or the gyrus command, act for them.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { identityProviders } from "../lib/identity.js";
import { button, field, input } from "../ui/controls.js";
import { gate, problemArea } from "../ui/gate.js";
import { notice, sentence } from "../ui/states.js";
import { providerButton, signedInAs } from "./sign-in.js";

const MAY = {
  read: "It may read the code, history and notes that you can.",
  write: "It may read the code, history and notes that you can, keep notes as you, and start reviews.",
};

export const consentPage = forSignedIn(async (me) => {
  const request = location.search.slice(1);
  const asked = await api.post("/api/consent-requests", { request });
  const [problem, refuse] = problemArea();
  const answer = (allow) => () =>
    api.post("/api/consents", { request, allow }).then(({ url }) => location.replace(url), refuse);
  const where = asked.is_on_this_machine ? `a program on this computer (${asked.redirect_host})` : asked.redirect_host;
  const origin = asked.publisher ? `Its name comes from ${asked.publisher}` : "It chose that name itself";
  return gate(
    { title: "Allow access?", about: signedInAs(me) },
    problem,
    h("p", h("strong", asked.client_name), " asks to act for you. ", MAY[asked.role]),
    h("p", "Access goes to ", h("strong", where), "."),
    notice("warn", `${origin}, and any program could use it. Allow this only if you have just connected it.`),
    button("Allow", answer(true), "primary"),
    button("Deny", answer(false)),
  );
});

export const devicePage = forSignedIn((me) => {
  const [problem, refuse] = problemArea();
  const code = input("code", { required: true, autofocus: true, placeholder: "XXXX-XXXX", maxlength: 20 });
  const done = () => fill(document.body, gate({ title: "Signed in", about: "You can return to the terminal." }));
  const onsubmit = () => api.post("/api/device-consents", { code: code.value }).then(done, refuse);
  return gate(
    { title: "Sign in the command", about: signedInAs(me), onsubmit },
    problem,
    field("Code", code, "As `gyrus login` shows it."),
    notice("warn", sentence("That terminal gets all your rights. Never type a code that someone has sent you.")),
    h("button.button.primary", "Allow"),
  );
});

/** A session that a key started cannot consent, or a program's tokens could outlive it. */
function forSignedIn(page) {
  return async () => {
    const [me, [provider]] = await Promise.all([api.get("/api/me"), identityProviders()]);
    if (me.key.is_sign_in) return page(me);
    const [problem, refuse] = problemArea();
    return gate(
      { title: "Sign in", about: provider ? "A key cannot authorize a program." : "This server takes only API keys." },
      problem,
      provider && providerButton(provider, location.pathname + location.search, refuse),
    );
  };
}
