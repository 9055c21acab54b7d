"""Memory for LangChain's agents, and for a chat model in any LangGraph graph."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AnyMessage, BaseMessage, HumanMessage, convert_to_messages
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from rootwise.contract.sdk_shapes import followed_by
from rootwise.integrations.turns import Turns

__all__ = ["Remembering"]


class Remembering(Turns, AgentMiddleware[Any, Any]):
    """Middleware for `create_agent`. A function given for the user, session or scope gets the run's `context`."""

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        run = request.runtime.context
        response = handler(request.override(messages=self._with_context(request.messages, run)))
        self._keep(request.messages, response.result, run)
        return response

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        run = request.runtime.context
        messages = await asyncio.to_thread(self._with_context, request.messages, run)
        response = await handler(request.override(messages=messages))
        await asyncio.to_thread(self._keep, request.messages, response.result, run)
        return response

    def around(self, model: Runnable[Any, Any]) -> Runnable[Any, Any]:
        """The chat model with memory, for a node or a chain. Functions get the run's `configurable` values."""

        def call(given: Any, config: RunnableConfig) -> Any:
            listed = given.to_messages() if hasattr(given, "to_messages") else given
            messages, run = (
                convert_to_messages([listed] if isinstance(listed, str) else listed),
                config.get("configurable"),
            )
            reply = model.invoke(self._with_context(messages, run), config)
            self._keep(messages, [reply], run)
            return reply

        return RunnableLambda(call)

    def _with_context(self, messages: Sequence[Any], run: object) -> list[AnyMessage]:
        """The context follows the user's latest words in the prompt, and stays out of the graph's state."""
        extended = list(messages)
        if context := self.context_for(messages, run):
            last = max(place for place, message in enumerate(messages) if _is_the_users(message))
            extended[last] = messages[last].model_copy(update={"content": followed_by(messages[last].content, context)})
        return extended

    def _keep(self, messages: Sequence[BaseMessage], replies: Sequence[BaseMessage], run: object) -> None:
        if not any(getattr(reply, "tool_calls", None) for reply in replies) or replies[-1].type == "tool":
            self.remember(messages, replies, run)


def _is_the_users(message: BaseMessage) -> bool:
    return isinstance(message, HumanMessage) or getattr(message, "role", None) in ("user", "human")
