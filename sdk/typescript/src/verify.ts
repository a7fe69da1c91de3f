import canonicalize from "canonicalize";
import { base64url, compactVerify, createLocalJWKSet } from "jose";
import { Webhook } from "standardwebhooks";
import type { Receipt, Schemas, WebhookEvent } from "./types.js";

/** Throws unless one of the keys signed the receipt as it stands. Nothing vouches for `unsigned`. */
export async function verifyReceipt(receipt: Receipt, jwks: Schemas["JWKS"]): Promise<void> {
  const { signature, unsigned: _, ...signed } = receipt;
  const [header, payload, mark, ...rest] = signature?.split(".") ?? [];
  if (payload !== "" || rest.length > 0) throw new Error("the receipt has no detached signature");
  await compactVerify(`${header}.${base64url.encode(canonicalize(signed) ?? "")}.${mark}`, createLocalJWKSet(jwks), { algorithms: ["EdDSA"] });
}

/** Returns the event of a delivery, and throws if it is forged or stale. The body is the text as it arrived. */
export function verifyWebhook(secret: string, body: string, headers: Headers | Record<string, string | string[] | undefined>): WebhookEvent {
  const entries: [string, unknown][] = [];
  if (headers instanceof Headers) headers.forEach((value, name) => entries.push([name, value]));
  else entries.push(...Object.entries(headers));
  return new Webhook(secret).verify(body, Object.fromEntries(entries.map(([name, value]) => [name, String(value)]))) as WebhookEvent;
}
