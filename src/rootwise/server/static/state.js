// What the page knows, and its address: #/VIEW?user=...&open=... The part after # never reaches a server's log.

export const state = { user: null, setup: null, status: null };

// Events: "changed" after a write, and "locked" when the server wants a key.
export const announce = (name) => document.dispatchEvent(new Event(name));

export function address() {
  const [, view, query] = location.hash.match(/^#\/([a-z]*)\??(.*)$/s) ?? [];
  return { view: view || "profile", params: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(view, params = {}) {
  const given = Object.entries({ user: state.user, ...params }).filter(([, value]) => value);
  return `#/${view}?${new URLSearchParams(given)}`;
}

// The present address, with some of it changed.
export const here = (changes) => link(address().view, { ...address().params, ...changes });

export function go(hash) {
  if (location.hash === hash) announce("changed");
  else location.hash = hash;
}
