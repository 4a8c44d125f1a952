// The trip to an identity provider and back. This tab keeps the attempt, so a code is of no use in any other.

import { api, keepProof, withoutSession } from "./api.js";

const TRIP = "gyrus.trip";

/** The first signs in. Another only links an account. */
export async function identityProviders() {
  return (await withoutSession("GET", "/api/sign-in")).providers;
}

/** `purpose` comes back with the browser: the `next` page, a `tenant`, or `linking`. */
export async function leaveFor(provider, purpose) {
  const { url, attempt } = await withoutSession("POST", "/api/sign-in", { provider });
  sessionStorage.setItem(TRIP, JSON.stringify({ ...purpose, provider, attempt }));
  location.assign(url);
}

/** What `leaveFor` kept, once. */
export function takeTrip() {
  const trip = JSON.parse(sessionStorage.getItem(TRIP));
  sessionStorage.removeItem(TRIP);
  return trip;
}

/** Gives the tenants to choose from, if there are several. */
export async function finishTrip(trip, { code, state, iss, error }) {
  if (!trip) throw new Error("This sign-in was not started in this tab. Start again.");
  if (!code) throw new Error(`The provider did not sign you in (${(error ?? "no code").slice(0, 60)}).`);
  const answer = { attempt: trip.attempt, tenant: trip.tenant, code, state, iss };
  if (trip.linking) return api.post("/api/identities", answer).then(() => []);
  const { proof, tenants } = await withoutSession("POST", "/api/session/provider", answer);
  if (proof) keepProof(proof);
  return tenants;
}
