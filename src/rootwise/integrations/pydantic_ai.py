"""Memory for pydantic-ai."""

import asyncio
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import AgentRunResult, RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelRequest, UserPromptPart
from pydantic_ai.models import ModelRequestContext

from rootwise.integrations.turns import Turns

__all__ = ["Remembering"]


@dataclass
class Remembering(Turns, AbstractCapability[Any]):
    """A capability for an `Agent`. A function given for the user, session or scope gets the run's `deps`."""

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        messages = list(request_context.messages)
        if context := await asyncio.to_thread(self.context_for, messages, ctx.deps):
            last, asked = [(place, message) for place, message in enumerate(messages) if _has_a_prompt(message)][-1]
            assert isinstance(asked, ModelRequest)
            messages[last] = replace(asked, parts=[*asked.parts, UserPromptPart(context)])
        return replace(request_context, messages=messages)

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        await asyncio.to_thread(self.remember, result.new_messages(), result.response, ctx.deps)
        return result


def _has_a_prompt(message: Any) -> bool:
    return any(isinstance(part, UserPromptPart) for part in message.parts)
