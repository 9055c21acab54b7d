import asyncio
import os
import re

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from serving import ROOTWISE, bearer, served
from support import ALLERGY, tell, texts

from rootwise import Memory


async def exercise(connection):
    async with Client(connection) as client:

        async def use(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return ("error: " if result.is_error else "") + result.content[0].text

        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["remember", "recall", "explain", "correct", "forget"]
        assert not any("user" in name for tool in tools for name in tool.input_schema["properties"])
        await use("remember", text=ALLERGY)
        recalled = await use("recall", query="Which snacks should I buy?")
        assert ALLERGY in recalled and "Leeds" not in recalled
        leaf = re.search(r"l_\w+", recalled)[0]
        assert f"reported: “{ALLERGY}”" in await use("explain", id=leaf)
        await use("correct", id=leaf, text="I'm allergic to cashews.")
        assert await use("forget", id=leaf) == "Forgotten."
        assert re.match(r"error: .*no node or message", await use("forget", id=leaf))
        assert "cashews" in (await client.read_resource("rootwise://profile")).contents[0].text


def test_the_official_client_drives_a_subprocess(memory, store):
    tell(memory, ["I live in Leeds."], user="bo")
    arguments = [*ROOTWISE[1:], "mcp", "--db", str(store), "--user", "ana"]
    asyncio.run(exercise(StdioServerParameters(command=ROOTWISE[0], args=arguments, env=dict(os.environ))))
    assert texts(memory) == ["I'm allergic to cashews."]


def test_over_http_the_key_fixes_the_user(memory, store):
    tell(memory, ["I live in Leeds."], user="bo")
    secret = memory.keys.create(user_id="ana")[1]

    async def connect(url):
        async with httpx2.AsyncClient(headers=bearer(secret), timeout=60, trust_env=False) as http:
            await exercise(streamable_http_client(f"{url}/mcp", http_client=http))

    with served(store, "--user", "bo") as client:
        assert client.post("/mcp").status_code == 401
        asyncio.run(connect(client.url))
    assert texts(memory) == ["I'm allergic to cashews."]
    assert texts(memory, user="bo") == ["I live in Leeds."]


def test_a_key_for_all_users_names_one_in_the_address(db):
    async def remember(address, secret, text):
        async with (
            httpx2.AsyncClient(headers=bearer(secret), timeout=60, trust_env=False) as http,
            Client(streamable_http_client(address, http_client=http)) as client,
        ):
            return (await client.call_tool("remember", {"text": text})).content[0].text

    with Memory(db) as memory, served(db) as client:
        everyone, only_ana = (memory.keys.create(user_id=user)[1] for user in (None, "ana"))
        for user, text in {"ana": ALLERGY, "bo": "I live in Leeds."}.items():
            asyncio.run(remember(f"{client.url}/mcp?user_id={user}", everyone, text))
            assert texts(memory, user=user) == [text]
        assert "?user_id=" in asyncio.run(remember(f"{client.url}/mcp", everyone, ALLERGY))
        assert client.post("/mcp?user_id=bo", headers=bearer(only_ana)).status_code == 403
        assert memory.users() == ["ana", "bo"]
