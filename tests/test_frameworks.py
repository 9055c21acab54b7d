"""Each agent framework, the real package, against a loopback model that calls a tool before it answers."""

import asyncio

import pytest
from serving import served
from support import ALLERGY, contents
from upstream import ANSWER, Upstream

from rootwise import Client, Memory

SNACKS = "Which snacks should I buy?"


def pantry() -> str:
    """What is in the cupboard."""
    return "rice, beans"


def langchain_agent(memory, url):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    from rootwise.integrations.langchain import Remembering

    model = ChatOpenAI(model="scripted", base_url=url, api_key="none")
    agent = create_agent(model, [pantry], middleware=[Remembering(memory, user_id=lambda context: context["user"])])
    return agent.invoke({"messages": [("user", SNACKS)]}, context={"user": "ana"})["messages"]


def langgraph_graph(memory, url):
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    from rootwise.integrations.langchain import Remembering

    model = ChatOpenAI(model="scripted", base_url=url, api_key="none").bind_tools([pantry])
    model = Remembering(memory, user_id=lambda config: config["user"]).around(model)
    graph = StateGraph(MessagesState).add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([pantry])).add_edge(START, "model").add_edge("tools", "model")
    graph.add_conditional_edges("model", tools_condition)
    return graph.compile().invoke({"messages": [("user", SNACKS)]}, {"configurable": {"user": "ana"}})["messages"]


async def openai_agent(memory, url):
    from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled
    from openai import AsyncOpenAI

    from rootwise.integrations.openai_agents import Remembering

    set_tracing_disabled(True)
    async with AsyncOpenAI(base_url=url, api_key="none") as client:
        agent = Agent("helper", model=OpenAIChatCompletionsModel("scripted", client), tools=[function_tool(pantry)])
        return (await Runner.run(agent, SNACKS, **Remembering(memory, user_id="ana").options())).to_input_list()


async def pydantic_agent(memory, url):
    from openai import AsyncOpenAI
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    from rootwise.integrations.pydantic_ai import Remembering

    async with AsyncOpenAI(base_url=url, api_key="none") as client:
        model = OpenAIChatModel("scripted", provider=OpenAIProvider(openai_client=client))
        agent = Agent(model, tools=[pantry], capabilities=[Remembering(memory, user_id=lambda deps: deps)])
        return (await agent.run(SNACKS, deps="ana")).all_messages()


@pytest.fixture(scope="module", params=[Memory, Client])
def either(request, tmp_path_factory):
    db = tmp_path_factory.mktemp("frameworks") / "memory.db"
    if request.param is Memory:
        with Memory(db) as memory:
            yield memory
    else:
        with served(db) as http, Client(http.url) as client:
            yield client


@pytest.mark.parametrize("run", [langchain_agent, langgraph_graph, openai_agent, pydantic_agent])
def test_an_agent_recalls_and_remembers(either, run):
    either.forget(everything=True, user_id="ana")
    either.add(ALLERGY, user_id="ana")
    with Upstream() as upstream:
        transcript = run(either, upstream.url)
        transcript = asyncio.run(transcript) if asyncio.iscoroutine(transcript) else transcript
    assert [ALLERGY in prompt for prompt in upstream.prompts()] == [True, True]
    assert contents(either) == [ALLERGY, SNACKS, ANSWER] and "peanuts" not in str(transcript)
    # The framework's own transcript, tool traffic and all, is also something that `add` takes.
    either.add(transcript, user_id="ana", session_id="as it is")
    said = [m.content for m in either.messages(user_id="ana", session_id="as it is") if m.role != "tool"]
    assert said == [SNACKS, ANSWER]
