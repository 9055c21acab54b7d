"""Memory for the OpenAI Agents SDK."""

import asyncio
from typing import Any

from agents import Agent, AgentHookContext, RunConfig, RunHooks
from agents.run_config import CallModelData, ModelInputData

from rootwise.contract.sdk_shapes import followed_by
from rootwise.integrations.turns import Turns

__all__ = ["Remembering"]


class Remembering(Turns, RunHooks[Any]):
    """Pass `**options()` to `Runner.run`. A function given for the user, session or scope gets the run's `context`."""

    def options(self) -> dict[str, Any]:
        return {"hooks": self, "run_config": RunConfig(call_model_input_filter=self.add_context)}

    async def add_context(self, call: CallModelData[Any]) -> ModelInputData:
        """The `call_model_input_filter`, for a `RunConfig` of your own."""
        items: list[Any] = list(call.model_data.input)
        if context := await asyncio.to_thread(self.context_for, items, call.context):
            last = max(place for place, item in enumerate(items) if item.get("role") == "user")
            items[last] = items[last] | {"content": followed_by(items[last]["content"], context, "input_text")}
        return ModelInputData(items, call.model_data.instructions)

    async def on_agent_end(self, context: AgentHookContext[Any], agent: Agent[Any], output: Any) -> None:
        reply = {"role": "assistant", "content": str(output)}
        await asyncio.to_thread(self.remember, context.turn_input, reply, context.context)
