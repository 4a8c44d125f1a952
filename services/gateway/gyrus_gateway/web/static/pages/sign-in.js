// Signing in: through a provider, with a key, or by the link that `gyrus open` makes.

import { api, hasSession, signIn } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { finishTrip, identityProviders, leaveFor, takeTrip } from "../lib/identity.js";
import { url } from "../lib/router.js";
import { button, field, input } from "../ui/controls.js";
import { gate, problemArea } from "../ui/gate.js";
import { notice, sentence } from "../ui/states.js";

const WANTED = "gyrus.wanted";
const WANTED_MILLISECONDS = 300_000;

export async function signInPage() {
  const query = new URLSearchParams(location.search);
  const token = location.hash.slice(1);
  const [problem, refuse] = problemArea(query.has("ended") && notice("info", "Your session has ended."));
  const next = wantedAddress(query.get("next"), Boolean(token));
  const proceed = () => {
    localStorage.removeItem(WANTED);
    location.replace(destination(next));
  };

  addEventListener("storage", () => hasSession() && location.replace(destination(next))); // from another tab
  addEventListener("hashchange", () => location.reload()); // a new link, pasted over this page
  history.replaceState(null, "", location.pathname + location.search);
  if (token) await signIn({ token }).catch(refuse);
  if (hasSession()) return proceed();

  const [provider] = await identityProviders();
  const autofocus = !provider;
  const key = input("key", { type: "password", required: true, autofocus, autocomplete: "current-password" });
  const onsubmit = () => {
    if (/^[!-~]+$/.test(key.value.trim())) signIn({ key: key.value.trim() }).then(proceed, refuse);
    else refuse(new Error("That is no API key: a key has no spaces, and only plain characters."));
  };
  const footer = !provider && sentence("Or run `gyrus open` in a terminal, which signs you in.");
  return gate(
    { title: "Sign in", about: "Your team's shared memory of its code.", onsubmit, footer },
    problem,
    provider && providerButton(provider, next, refuse),
    field("API key", key, "Your admin makes you one. It is exchanged for a session, and not stored."),
    h("button.button", { class: provider ? "" : "primary" }, "Sign in"),
  );
}

/** The link of `gyrus open` comes in another tab, and leads to the address that has just asked for a sign-in. */
function wantedAddress(next, hasLink) {
  if (hasLink) {
    const wanted = JSON.parse(localStorage.getItem(WANTED));
    return wanted?.until > Date.now() ? wanted.next : next;
  }
  if (next && !["/", "/ask"].includes(next)) {
    localStorage.setItem(WANTED, JSON.stringify({ next, until: Date.now() + WANTED_MILLISECONDS }));
  }
  return next;
}

export function providerButton({ name, title }, next, refuse) {
  return button(`Sign in with ${title}`, () => leaveFor(name, { next }).catch(refuse), "primary");
}

/** Where the provider sends the browser back to. */
export async function callbackPage() {
  const answer = Object.fromEntries(new URLSearchParams(location.search));
  history.replaceState(null, "", location.pathname);
  const trip = takeTrip();
  const [problem, refuse] = problemArea();
  let tenants;
  try {
    tenants = await finishTrip(trip, answer);
  } catch (error) {
    refuse(error);
    const again = h("a.button", { href: url("/sign-in", { next: trip?.next }) }, "Start again");
    return gate({ title: trip?.linking ? "Not linked" : "Not signed in" }, problem, again);
  }
  if (!tenants.length) return location.replace(destination(trip.next));
  const choice = (tenant) => button(tenant, () => leaveFor(trip.provider, { next: trip.next, tenant }).catch(refuse));
  return gate({ title: "Choose a tenant", about: "Several admit you." }, problem, tenants.map(choice));
}

/** A member proves that an account is theirs by signing in to it. */
export async function linkPage() {
  const [me, { identities }, providers] = await Promise.all([
    api.get("/api/me"),
    api.get("/api/identities"),
    identityProviders(),
  ]);
  const [problem, refuse] = problemArea();
  const account = ({ name, title, issuer }) => {
    const linked = identities.find((identity) => identity.issuer === issuer);
    const link = () => leaveFor(name, { linking: true, next: location.pathname }).catch(refuse);
    return [
      linked && notice("info", `${title}: ${linked.name}`),
      !linked?.signs_in && button(`Link ${linked ? "another" : "your"} ${title} account`, link),
    ];
  };
  return gate(
    { title: "Your accounts", about: signedInAs(me), footer: h("a", { href: "/ask" }, "Back to Gyrus") },
    problem,
    providers.length ? providers.map(account) : notice("info", "This server takes only API keys."),
  );
}

export function signedInAs({ member, tenant }) {
  return `You are ${member} in ${tenant}.`;
}

/** Only ever a page of this app, whatever the link says. */
function destination(next) {
  const target = URL.canParse(next ?? "", location.origin) && new URL(next ?? "", location.origin);
  return target && target.origin === location.origin && target.pathname !== "/sign-in" ? target.href : "/ask";
}
