// What every part of the page needs: its elements, the server's answers, and the status line.

export const byId = (id) => document.getElementById(id);

// A copy of the element in a <template>.
export const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

// The server's answer. Any failure throws an error whose message is a sentence for the user.
export async function ask(path, parameters, signal) {
  const options = parameters && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...parameters, api_key: byId("key").value }),
    signal,
  };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer.");
  });
  const answer = await response.json().catch(() => null); // a proxy's error is no JSON
  if (response.ok && answer) return answer;
  const reason = answer?.error ?? `The server's answer is unreadable (status ${response.status})`;
  throw new Error(`${reason.replace(/^Invalid request: (pair 1 cannot be learnt: )?/, "Refused: ")}.`);
}

// Tells the user something. `tone` is "good", "bad" or nothing.
export function say(message, tone = "") {
  byId("status").textContent = message;
  byId("status").className = tone;
}

// Whether a key is Ctrl+Enter, or a Mac's Command+Enter.
export const isConfirmKey = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey);
