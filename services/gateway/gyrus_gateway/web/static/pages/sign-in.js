// Signing in, with a key or by the link that `gyrus open` makes.

import { hasSession, signIn } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { field, input } from "../ui/controls.js";
import { brand } from "../ui/shell.js";
import { notice, sentence } from "../ui/states.js";

export async function signInPage() {
  document.title = "Sign in · Gyrus";
  const query = new URLSearchParams(location.search);
  const token = location.hash.slice(1);
  const problem = h("div", { role: "alert" }, query.has("ended") && notice("info", "Your session has ended."));
  const proceed = () => location.replace(destination(query.get("next")));
  const refuse = (error) => fill(problem, notice("bad", sentence(error.message)));

  addEventListener("hashchange", () => location.reload()); // a new link, pasted over this page
  history.replaceState(null, "", location.pathname + location.search);
  if (token) await signIn({ token }).catch(refuse);
  if (hasSession()) return proceed();

  const key = input("key", { type: "password", required: true, autofocus: true, autocomplete: "current-password" });
  const onsubmit = (event) => {
    event.preventDefault();
    if (/^[!-~]+$/.test(key.value.trim())) signIn({ key: key.value.trim() }).then(proceed, refuse);
    else refuse(new Error("That is no API key: a key has no spaces, and only plain characters."));
  };
  return h(
    "main.gate",
    h("div.brand", brand()),
    h(
      "form.card.padded.stack",
      { onsubmit },
      h("div", h("h1", "Sign in"), h("p.muted", "Your team's shared memory of its code.")),
      problem,
      field("API key", key, "Your admin makes you one. It is exchanged for a session, and not stored."),
      h("button.button.primary", "Sign in"),
    ),
    h("p.muted", sentence("Or run `gyrus open` in a terminal, which signs you in.")),
  );
}

/** Only ever a page of this app, whatever the link says. */
function destination(next) {
  const target = URL.canParse(next ?? "", location.origin) && new URL(next ?? "", location.origin);
  return target && target.origin === location.origin && target.pathname !== "/sign-in" ? target.href : "/ask";
}
