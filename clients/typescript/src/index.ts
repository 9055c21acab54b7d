import type { components, paths } from "./schema.js";

export type Schemas = components["schemas"];
export type Context = Schemas["Context"];
export type Receipt = Schemas["Receipt"];

type Json<Holder> = Holder extends { content: { "application/json": infer Value } } ? Value : never;
type Reply<Route> = Route extends { responses: { 200: infer Ok } } ? Json<Ok> : never;
type Body<Route> = Route extends { requestBody?: infer Sent } ? NonNullable<Json<NonNullable<Sent>>> : never;
type Query<Route> = Route extends { parameters: { query?: infer Asked } } ? NonNullable<Asked> : never;
/** `user_id` may be left out with a key for one user. */
type User = { user_id?: string };

export class RootwiseError extends Error {
  constructor(
    message: string,
    readonly code: Schemas["Problem"]["code"],
    readonly status: number,
  ) {
    super(message);
    this.name = "RootwiseError";
  }
}

/** The calls of a rootwise server, with the names and arguments of its REST API. */
export class Client {
  readonly #base: string;
  readonly #headers: Record<string, string>;

  constructor(url: string, options: { apiKey?: string } = {}) {
    this.#base = url.replace(/(\/v1)?\/*$/, "");
    this.#headers = options.apiKey ? { Authorization: `Bearer ${options.apiKey}` } : {};
  }

  add = this.#post("/v1/messages");
  recall = this.#post("/v1/recall");
  profile = this.#post("/v1/profile");
  search = this.#post("/v1/search");
  feedback = this.#post("/v1/feedback");
  ask = this.#post("/v1/ask");
  correct = this.#post("/v1/correct");
  forget = this.#post("/v1/forget");
  consolidate = this.#post("/v1/consolidate");
  people = this.#get("/v1/people");
  nodes = this.#get("/v1/nodes");
  messages = this.#get("/v1/messages");
  explain = this.#get("/v1/explain");
  status = this.#get("/v1/status");
  users = this.#get("/v1/users");

  /** Everything about a user, as JSON Lines. */
  async export(query: User = {}): Promise<string> {
    return (await this.#send("/v1/export", query)).text();
  }

  #post<Path extends keyof paths>(path: Path) {
    type Route = paths[Path]["post"];
    return async (request: Body<Route> & User): Promise<Reply<Route>> => {
      const { user_id, ...body }: User = request;
      return (await this.#send(path, { user_id }, JSON.stringify(body))).json();
    };
  }

  #get<Path extends keyof paths>(path: Path) {
    type Route = paths[Path]["get"];
    return async (query?: Query<Route>): Promise<Reply<Route>> => (await this.#send(path, query ?? {})).json();
  }

  async #send(path: string, query: object, body?: string): Promise<Response> {
    const given = Object.entries(query).filter(([, value]) => value != null);
    const url = `${this.#base}${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
    const headers = body ? { ...this.#headers, "Content-Type": "application/json" } : this.#headers;
    const reply = await fetch(url, { method: body ? "POST" : "GET", headers, body });
    if (reply.ok) return reply;
    const problem = await reply.json().catch(() => ({}));
    throw new RootwiseError(problem.detail ?? reply.statusText, problem.code ?? "error", reply.status);
  }
}
