"""A LangGraph graph with nodes that recall and remember: `MODEL=NAME python examples/langgraph_graph.py`."""

import os
import sys
from typing import TypedDict

from langgraph.graph import START, StateGraph
from openai import OpenAI

from rootwise import Memory


class Turn(TypedDict, total=False):
    user_id: str
    question: str
    context: str
    answer: str


def recall(turn: Turn) -> Turn:
    return {"context": memory.recall(turn["question"], user_id=turn["user_id"]).text}


def respond(turn: Turn) -> Turn:
    system = {"role": "system", "content": f"You are a helpful assistant.\n{turn['context']}"}
    messages = [system, {"role": "user", "content": turn["question"]}]
    reply = client.chat.completions.create(model=os.environ["MODEL"], messages=messages)
    return {"answer": reply.choices[0].message.content}


def remember(turn: Turn) -> None:
    memory.add([turn["question"], {"role": "assistant", "content": turn["answer"]}], user_id=turn["user_id"])


graph = StateGraph(Turn).add_sequence([recall, respond, remember]).add_edge(START, "recall").compile()

with Memory(os.environ.get("ROOTWISE_DB", "memory.db")) as memory, OpenAI() as client:
    for line in filter(str.strip, sys.stdin):
        print(graph.invoke({"user_id": "ana", "question": line.strip()})["answer"])
