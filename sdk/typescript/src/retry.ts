const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 10_000;

export type Fetch = (request: Request) => Promise<Response>;

/** Sends a request again after a passing failure, under one Idempotency-Key, so that it takes effect once. */
export function retrying(send: Fetch, retries: number): Fetch {
  return async (request) => {
    if (request.method === "POST" && !request.headers.has("Idempotency-Key")) {
      request.headers.set("Idempotency-Key", crypto.randomUUID());
    }
    for (let attempt = 0; attempt < retries; attempt++) {
      let pause = FIRST_PAUSE_MS * 2 ** attempt;
      try {
        const response = await send(request.clone());
        if (response.status !== 429 && response.status < 502) return response;
        pause = Math.max(pause, 1000 * Number(response.headers.get("Retry-After")) || 0);
        await response.arrayBuffer();
      } catch {
        request.signal.throwIfAborted();
      }
      await new Promise((wake) => setTimeout(wake, Math.min(pause, LONGEST_PAUSE_MS)));
    }
    return send(request);
  };
}
