"""A pydantic-ai agent that remembers: `MODEL=NAME python examples/pydantic_agent.py`."""

import asyncio
import os
import sys

from pydantic_ai import Agent

from rootwise import AsyncMemory

USER = "ana"


async def main() -> None:
    agent = Agent(f"openai-chat:{os.environ['MODEL']}")
    async with AsyncMemory(os.environ.get("ROOTWISE_DB", "memory.db")) as memory, agent:
        for line in filter(str.strip, sys.stdin):
            context = await memory.recall(line, user_id=USER)
            result = await agent.run(line, instructions=f"You are a helpful assistant.\n{context.text}")
            print(result.output)
            await memory.add([line.strip(), {"role": "assistant", "content": result.output}], user_id=USER)


asyncio.run(main())
