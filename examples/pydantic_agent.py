"""A pydantic-ai agent that remembers: `MODEL=NAME python examples/pydantic_agent.py`."""

import os
import sys

from pydantic_ai import Agent

from rootwise import Memory
from rootwise.integrations.pydantic_ai import Remembering

with Memory(os.environ.get("ROOTWISE_DB", "memory.db")) as memory:
    agent = Agent(f"openai-chat:{os.environ['MODEL']}", capabilities=[Remembering(memory, user_id="ana")])
    for line in filter(str.strip, sys.stdin):
        print(agent.run_sync(line.strip()).output)
    # Turns are understood in the background. A short-lived program finishes that before it ends.
    memory.consolidate(user_id="ana")
