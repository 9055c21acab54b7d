// Calls to /v1. A key is asked for when the server wants one, and kept only for this tab.

import { byId, el, prompt } from "./dom.js";

export async function call(path, query = {}, body) {
  const key = sessionStorage.getItem("key");
  const json = body && !(body instanceof File);
  const response = await fetch(`v1/${path}?${new URLSearchParams({ ...(byId("user").value && { user_id: byId("user").value }), ...query })}`, {
    method: body ? "POST" : "GET",
    headers: { ...(key && { Authorization: `Bearer ${key}` }), ...(json && { "Content-Type": "application/json" }) },
    body: json ? JSON.stringify(body) : body,
  });
  if (response.status === 401) {
    const field = el("input", { type: "password", required: "", pattern: "\\s*[!-~]+\\s*" });
    const entered = await prompt("API key", key ? "That key was refused." : "This server needs a key.", "Open", field);
    if (entered) {
      sessionStorage.setItem("key", entered.trim());
      return call(path, query, body);
    }
  }
  const result = await response.json();
  if (!response.ok) throw Object.assign(new Error(result.detail), { code: result.code });
  return result;
}

export async function allNodes() {
  const nodes = [];
  for (let offset = 0; offset !== null; ) {
    const page = await call("nodes", { history: true, limit: 5000, offset });
    nodes.push(...page.items);
    offset = page.next_offset;
  }
  return nodes;
}
