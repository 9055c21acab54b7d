"""A LangGraph graph that remembers: `MODEL=NAME python examples/langgraph_graph.py`."""

import os
import sys

from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

from rootwise import Memory
from rootwise.integrations.langchain import Remembering

with Memory(os.environ.get("ROOTWISE_DB", "memory.db")) as memory:
    model = Remembering(memory, user_id="ana").around(ChatOpenAI(model=os.environ["MODEL"]))

    def respond(state: MessagesState) -> MessagesState:
        return {"messages": [model.invoke([("system", "You are a helpful assistant."), *state["messages"]])]}

    graph = StateGraph(MessagesState).add_node(respond).add_edge(START, "respond").compile()
    for line in filter(str.strip, sys.stdin):
        print(graph.invoke({"messages": [("user", line.strip())]})["messages"][-1].content)
    # Turns are understood in the background. A short-lived program finishes that before it ends.
    memory.consolidate(user_id="ana")
