"""A chat loop on the OpenAI SDK that remembers: `MODEL=NAME python examples/openai_chat.py`."""

import os
import sys

from openai import OpenAI

from rootwise import Memory

USER = "ana"

with Memory(os.environ.get("ROOTWISE_DB", "memory.db")) as memory, OpenAI() as client:
    transcript = []
    for line in filter(str.strip, sys.stdin):
        transcript.append({"role": "user", "content": line.strip()})
        context = memory.recall(transcript, user_id=USER)
        system = {"role": "system", "content": f"You are a helpful assistant.\n{context.text}"}
        reply = client.chat.completions.create(model=os.environ["MODEL"], messages=[system, *transcript])
        transcript.append({"role": "assistant", "content": reply.choices[0].message.content})
        print(transcript[-1]["content"])
        # The whole transcript may be sent each time: only the new turns are stored.
        memory.add(transcript, user_id=USER)
