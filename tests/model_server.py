"""A loopback server that speaks each provider's wire format, with a scripted model behind it."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import WordEmbedder

from rootwise import Config, Memory
from rootwise.evals import answering, audit_task
from rootwise.evals.imlogic import generate, judge, mine, tag
from rootwise.reasoning.llm import answer, claims, distil, extract, patterns, route, validate

MODULES = (answer, claims, distil, extract, patterns, route, validate, judge, mine, tag)
TASKS = {module.__name__.rpartition(".")[2]: module.INSTRUCTIONS for module in MODULES}
TASKS |= {"generate": generate.GENERATE, "refine": generate.REFINE}
TASKS |= {"choose": answering.CHOOSE, "reply": answering.ANSWER, "grade": answering.JUDGE, "mark": answering.MARK}
TASKS |= {"audit": audit_task.INSTRUCTIONS}


@dataclass
class Call:
    task: str
    data: object
    body: dict
    path: str
    size: int
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    """A reply as it goes on the wire: text with a finish reason, or an HTTP error."""

    text: str = ""
    finish: str = "stop"
    status: int = 200
    code: str | None = None
    headers: dict = field(default_factory=dict)
    prompt_tokens: int = 100


def leaf(number, quote, **fields):
    plain = {"kind": "state", "area": "personal", "importance": "3", "emotion": "none", "attribute": "none"}
    plain |= {"about_other": False, "happened": "", "ends": "", "triggers": []}
    return {"message": number, "quote": quote, "text": quote, **plain, **fields}


def numbered(call):
    return [(entry["number"], entry["text"]) for entry in call.data if "number" in entry]


def plain_model(call):
    """Takes each message that starts with "I" as a leaf, and finds nothing else."""
    if call.task == "extract":
        return {"leaves": [leaf(number, text[:200]) for number, text in numbered(call) if text.startswith("I")]}
    return {
        "validate": {"relations": [], "verdicts": []},
        "patterns": {"patterns": []},
        "claims": {"claims": []},
        "distil": {"rules": []},
        "route": {"level": "advice", "areas": [], "rules": [1], "claims": [], "keywords": []},
        "answer": {"answer": "Yes [1]."},
        "probe": Raw("OK"),
    }[call.task]


class ModelServer(ThreadingHTTPServer):
    """`script` maps a task, or "*", to a reply or a function of the call. None falls through to the plain model."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls, self.script, self.release = [], {}, threading.Event()
        self.embedder_keys = set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that gave up waiting is no fault."""

    def memory(self, db, router=None, embedder=None, **settings):
        options = {"router": router, "embedder": embedder, "config": Config(**settings)}
        return Memory(db, llm="openai:scripted", llm_base_url=f"{self.url}/v1", **options)

    def tasks(self):
        return [call.task for call in self.calls]

    def reply_to(self, call):
        self.calls.append(call)
        scripted = self.script.get(call.task, self.script.get("*"))
        reply = (scripted(call) if callable(scripted) else scripted) or plain_model(call)
        return reply if isinstance(reply, Raw) else Raw(json.dumps(reply))


def _text(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/embeddings"):
            return self.embed(body)
        if "contents" in body:
            system, user, wire = _text(body["systemInstruction"]["parts"]), _text(body["contents"][0]["parts"]), google
        elif "/messages" in self.path:
            system, user, wire = _text(body["system"]), _text(body["messages"][0]["content"]), anthropic
        else:
            system, user, wire = *(_text(message["content"]) for message in body["messages"]), openai
        task = next((name for name, instructions in TASKS.items() if system.startswith(instructions)), "probe")
        raw = self.server.reply_to(
            Call(task, user if task == "probe" else json.loads(user), body, self.path, len(user), dict(self.headers))
        )
        error = {"error": {"message": raw.text, "code": raw.code or raw.status, "type": "error"}}
        return self.send(raw, wire(raw) if raw.status == 200 else error)

    def embed(self, body):
        """As strict as any real server: TEI's batch, Voyage's format, and Gemini's index."""
        self.server.embedder_keys.add(self.headers["Authorization"])
        if len(body["input"]) > 32 or body.get("encoding_format") == "float":
            return self.send(Raw(status=413 if len(body["input"]) > 32 else 400), {"error": "refused"})
        vectors = enumerate(WordEmbedder().embed(body["input"]).tolist())
        return self.send(
            Raw(), {"data": [{"embedding": vector} | ({"index": i} if i else {}) for i, vector in vectors]}
        )

    def send(self, raw, payload):
        data = json.dumps(payload).encode()
        self.send_response(raw.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **raw.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)


def openai(raw):
    choice = {"index": 0, "message": {"role": "assistant", "content": raw.text}, "finish_reason": raw.finish}
    usage = {"prompt_tokens": raw.prompt_tokens, "completion_tokens": 10, "total_tokens": raw.prompt_tokens + 10}
    return {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}


def anthropic(raw):
    return {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [{"type": "text", "text": raw.text}],
        "stop_reason": {"stop": "end_turn", "length": "max_tokens"}[raw.finish],
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }


def google(raw):
    finish = {"stop": "STOP", "length": "MAX_TOKENS"}[raw.finish]
    candidate = {"content": {"role": "model", "parts": [{"text": raw.text}]}, "finishReason": finish}
    return {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10}}
