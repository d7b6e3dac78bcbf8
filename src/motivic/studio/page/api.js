// Talks to the server.

export async function send(path, body, method = body === undefined ? "GET" : "POST") {
  const raw = body instanceof Blob;
  const response = await fetch(`/api/${path}`, {
    method,
    headers: { "content-type": raw ? "application/octet-stream" : "application/json" },
    body: raw ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Error("the studio isn’t answering: is `motivic studio` still running?");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? "the studio failed at that"), { status: response.status });
}

export const call = async (...request) => (await send(...request)).json();

/**
 * A function that runs `work` for the newest arguments only. While one run is under way, later
 * calls replace each other, so a slow server is never sent a queue.
 */
export function newest(work) {
  let waiting, running;
  return (...given) => {
    waiting = given;
    running ??= (async () => {
      while (waiting) {
        const next = waiting;
        waiting = null;
        await work(...next);
      }
    })().finally(() => (running = null));
    return running;
  };
}
