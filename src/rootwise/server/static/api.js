// Calls to the server. A key is kept only for this tab. Every error that leaves here is worded for the user.

import { announce, state } from "./state.js";

export const key = {
  get: () => sessionStorage.getItem("key"),
  set: (secret) => sessionStorage.setItem("key", secret),
  drop: () => sessionStorage.removeItem("key"),
};

const UNREACHABLE = "The server can't be reached. Check that it is still running.";
const BY_CODE = {
  unauthorized: "This server needs a valid key.",
  not_found: "That is no longer in this memory.",
  store_error: "The memory's database is not answering. Try again in a moment.",
  model_error: "The language model did not answer. Try again in a moment.",
};
let waiting = 0;

function failure(status, text) {
  let problem = {};
  try {
    problem = JSON.parse(text) ?? {};
  } catch {
    // A proxy's own error page, which says nothing of use.
  }
  const message = BY_CODE[problem.code] ?? problem.detail ?? "Something went wrong on the server. Try again.";
  return Object.assign(new Error(message), { status, code: problem.code, speakers: problem.speakers });
}

function showBusy(change) {
  waiting += change;
  document.body.classList.toggle("busy", waiting > 0);
}

// It uses XMLHttpRequest because fetch cannot tell how far an upload is.
export function send(path, { query = {}, body, quiet, onUpload } = {}) {
  const given = Object.entries({ user_id: state.user, ...query }).filter(([, value]) => value != null);
  const request = new XMLHttpRequest();
  const [secret, isFile] = [key.get(), body instanceof Blob];
  request.open(body ? "POST" : "GET", `${path}?${new URLSearchParams(given)}`);
  if (secret) request.setRequestHeader("Authorization", `Bearer ${secret}`);
  if (body) request.setRequestHeader("Content-Type", isFile ? "application/octet-stream" : "application/json");
  if (onUpload) request.upload.onprogress = (event) => onUpload(event.loaded / event.total);
  if (!quiet) showBusy(1);
  return new Promise((resolve, reject) => {
    request.onloadend = () => {
      if (!quiet) showBusy(-1);
      if (request.status === 200) return resolve(request.responseText);
      if (request.status === 401 && secret === key.get()) announce("locked");
      reject(request.status ? failure(request.status, request.responseText) : new Error(UNREACHABLE));
    };
    request.send(body && !isFile ? JSON.stringify(body) : body);
  });
}

export async function call(path, options) {
  const text = await send(path, options);
  try {
    return JSON.parse(text);
  } catch {
    throw failure(200, "");
  }
}

export const get = (path, query) => call(path, { query });
export const post = (path, body) => call(path, { body });
