// Run by tests/test_typescript.py against a real server.
import assert from "node:assert/strict";
import { Client, RootwiseError } from "../dist/index.js";

const [url, apiKey] = process.argv.slice(2);
const memory = new Client(url, { apiKey });

const { message_ids } = await memory.add({ messages: [{ role: "user", parts: [{ type: "text", text: "I'm allergic to peanuts." }] }] });
assert.match((await memory.recall({ query: "Which snacks should I buy?", budget: 200 })).text, /peanuts/);
assert.equal((await memory.search({ query: "peanuts", limit: 1 }))[0].id, message_ids[0]);
assert.equal((await memory.nodes({ level: "leaf" })).items.length, 1);
assert.equal((await memory.status()).messages, 1);
assert.match(await memory.export(), /peanuts/);
await assert.rejects(memory.recall({ query: "Hello?", user_id: "ben" }), { code: "forbidden", status: 403 });
await memory.forget({ message_id: message_ids[0] });
await assert.rejects(memory.explain({ id: message_ids[0] }), (error) => error instanceof RootwiseError && error.code === "not_found");
