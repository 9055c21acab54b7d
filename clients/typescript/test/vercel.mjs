// Run by tests/test_typescript.py: the Vercel AI SDK through the proxy, streaming with a tool, and then hanging up.
import assert from "node:assert/strict";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const model = createOpenAICompatible({ name: "rootwise", baseURL: `${process.argv[2]}/v1` })("scripted");
const tools = { pantry: tool({ inputSchema: z.object({}), execute: async () => "rice, beans" }) };

const answer = streamText({ model, tools, prompt: "Which snacks should I buy?", stopWhen: stepCountIs(3) });
assert.equal(await answer.text, "Try rice cakes.");

const hangUp = new AbortController();
for await (const _ of streamText({ model, prompt: "I live in Leeds. Never end.", abortSignal: hangUp.signal }).textStream) {
  hangUp.abort();
}
