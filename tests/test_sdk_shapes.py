"""What SDKs really produce, as their own objects and as dicts."""

import pytest
from anthropic.types import Message as AnthropicMessage
from google.genai import types as gemini
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, messages_to_dict
from openai.types.chat import ChatCompletion
from openai.types.responses import Response
from pydantic_ai import messages as pai

from rootwise import Config, InputError
from rootwise.contract.messages import parse_messages, parse_query

ASKED, ANSWER = "Is Porto warm in May?", "Mild, mostly."
LANGCHAIN = [
    HumanMessage([{"type": "text", "text": ASKED}, {"type": "image_url", "image_url": {"url": "data:,"}}]),
    AIMessage("", tool_calls=[{"name": "weather", "args": {}, "id": "1"}]),
    ToolMessage("19 degrees", tool_call_id="1"),
    AIMessage([{"type": "reasoning", "reasoning": "Hmm."}, {"type": "text", "text": ANSWER}]),
]
PYDANTIC_AI = [
    pai.ModelRequest([pai.UserPromptPart([ASKED, pai.BinaryContent(b"x", media_type="image/png")])]),
    pai.ModelResponse([pai.ThinkingPart("Hmm."), pai.ToolCallPart("weather")]),
    pai.ModelRequest([pai.ToolReturnPart("weather", "19 degrees")]),
    pai.ModelResponse([pai.TextPart(ANSWER)]),
]
RESPONSE_ITEMS = [
    {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": "Hmm."}]},
    {"type": "function_call", "call_id": "1", "name": "weather", "arguments": "{}"},
    {"type": "message", "id": "msg_1", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]},
]
GEMINI_REPLY = gemini.Content(role="model", parts=[gemini.Part(text="Hmm.", thought=True), gemini.Part(text=ANSWER)])
THINKING = {"type": "thinking", "thinking": "Hmm.", "signature": "x"}
CONVERSATIONS = {
    "openai chat": [
        ASKED,
        ChatCompletion.model_construct(choices=[{"message": {"role": "assistant", "content": ANSWER}}]),
    ],
    "openai refusal": [ASKED, {"role": "assistant", "content": None, "refusal": ANSWER}],
    "openai items": [ASKED, {"type": "function_call_output", "call_id": "1", "output": "19"}, *RESPONSE_ITEMS],
    "openai response": [ASKED, Response.model_construct(object="response", output=RESPONSE_ITEMS)],
    "anthropic": [
        {"role": "user", "content": [{"type": "tool_result", "content": "19"}, {"type": "text", "text": ASKED}]},
        AnthropicMessage.model_construct(role="assistant", content=[THINKING, {"type": "text", "text": ANSWER}]),
    ],
    "gemini": [
        gemini.Content(parts=[gemini.Part(text=ASKED)]),
        gemini.Content(role="user", parts=[gemini.Part.from_function_response(name="weather", response={"c": 19})]),
        gemini.GenerateContentResponse(candidates=[gemini.Candidate(content=GEMINI_REPLY)]),
    ],
    "vercel": [
        {"role": "user", "parts": [{"type": "file", "url": "data:,"}, {"type": "text", "text": ASKED}]},
        {"role": "assistant", "parts": [{"type": "reasoning", "text": "Hmm."}, {"type": "text", "text": ANSWER}]},
    ],
    "langchain": LANGCHAIN,
    "langchain stored": messages_to_dict(LANGCHAIN),
    "langchain serialised": dumpd(LANGCHAIN),
    "langchain tuples": [("human", ASKED), ("ai", ANSWER)],
    "pydantic-ai": PYDANTIC_AI,
    "pydantic-ai as JSON": pai.ModelMessagesTypeAdapter.dump_python(PYDANTIC_AI, mode="json"),
    "a part of a new type": [{"role": "user", "content": [{"type": "dictation", "text": ASKED}]}, ("ai", ANSWER)],
}


@pytest.mark.parametrize("shape", CONVERSATIONS)
def test_the_words_are_kept_and_tool_traffic_and_reasoning_are_not(shape):
    parsed = parse_messages(CONVERSATIONS[shape], "ana", Config())
    assert [(message.role, message.content) for message in parsed] == [("user", ASKED), ("assistant", ANSWER)]
    assert parse_query(CONVERSATIONS[shape], Config()) == ASKED


@pytest.mark.parametrize("unknown", [{"speaker": "Ana", "text": ASKED}, {"type": "note", "text": ASKED}, object()])
def test_a_shape_that_is_not_known_is_refused_and_not_dropped(unknown):
    with pytest.raises(InputError, match="Message 1"):
        parse_messages([ASKED, unknown], "ana", Config())
