// Talks to the server.

// The token comes in the address. It is stored so that a reload and other tabs have it too.
const address = new URL(location);
if (address.searchParams.has("token")) {
  localStorage.token = address.searchParams.get("token");
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

const NO_ANSWER = "the studio isn’t answering: is `motivic studio` still running?";
const failure = (status, cause = "the studio failed at that") => Object.assign(new Error(cause), { status });

/** With `inline=false`, a tune names its file and its other tracks, which stay on the server. */
const urlOf = (path) => `/api/${path}${path.includes("?") ? "&" : "?"}inline=false`;

/** A failure has the reply's `status`, which is 0 if there was no reply. */
export async function send(path, body, method = body === undefined ? "GET" : "POST") {
  const raw = body instanceof Blob;
  const response = await fetch(urlOf(path), {
    method,
    headers: {
      "content-type": raw ? "application/octet-stream" : "application/json",
      authorization: `Bearer ${encodeURI(localStorage.token ?? "")}`,
    },
    body: raw ? body : JSON.stringify(body),
  }).catch(() => {
    throw failure(0, NO_ANSWER);
  });
  dispatchEvent(new Event("answered"));
  if (response.ok) return response;
  throw failure(response.status, (await response.json().catch(() => ({}))).error);
}

export async function call(...request) {
  return (await send(...request)).json().catch(() => {
    throw failure(0, NO_ANSWER);
  });
}

/** Like `send`, but blocks until it has the reply. A drag needs its file before it starts. */
export function sendNow(path, body) {
  const request = new XMLHttpRequest();
  request.open("POST", urlOf(path), false);
  request.setRequestHeader("content-type", "application/json");
  request.overrideMimeType("text/plain; charset=x-user-defined"); // one character for each byte
  try {
    request.send(JSON.stringify(body));
  } catch {
    throw failure(0, NO_ANSWER);
  }
  if (request.status !== 200) throw failure(request.status, JSON.parse(request.responseText).error);
  return {
    bytes: Uint8Array.from(request.responseText, (character) => character.charCodeAt(0)),
    disposition: request.getResponseHeader("content-disposition"),
  };
}

/**
 * A function that runs `task` one at a time. Calls that come during a run lead to one more run,
 * so a slow server is never sent a queue. Its promise settles when no run is left.
 */
export function coalesced(task) {
  let due = false, running = null;
  const run = async () => {
    try {
      await null; // `running` is set first, since the task may call this function again.
      while (due) {
        due = false;
        await task();
      }
    } finally {
      running = null;
    }
  };
  return () => {
    due = true;
    return (running ??= run());
  };
}
