"""A loopback chat-completions server that streams, calls tools and fails on request."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWER = "Try rice cakes."


class Upstream(ThreadingHTTPServer):
    """Offered a tool, it calls it once. Asked to "Never end", it streams until its client hangs up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.requests, self.hung_up = f"http://127.0.0.1:{self.server_port}/v1", [], threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def prompts(self):
        return [json.dumps(body["messages"]) for _, body in self.requests]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.send(
            200, {"object": "list", "data": [{"id": "scripted", "object": "model", "created": 1, "owned_by": "x"}]}
        )

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers, body))
        if body["model"] == "busy":
            return self.send(429, {"error": {"message": "Slow down.", "code": "rate_limit"}}, {"Retry-After": "7"})
        message, finish = {"role": "assistant", "content": ANSWER}, "stop"
        if body.get("tools") and body["messages"][-1]["role"] != "tool":
            function = {"name": body["tools"][0]["function"]["name"], "arguments": "{}"}
            call = {"index": 0, "id": "call_1", "type": "function", "function": function}
            message, finish = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
        if body.get("stream"):
            return self.stream(message, finish, endless="Never end" in json.dumps(body["messages"][-1]))
        choice = {"index": 0, "message": message, "finish_reason": finish}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        return self.send(200, _reply("chat.completion", choice) | {"usage": usage, "own_field": 1})

    def stream(self, message, finish, endless):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        deltas = [message | {"content": ANSWER[:4]}, {"content": ANSWER[4:]}] if message["content"] else [message]
        try:
            for delta in deltas * (3000 if endless else 1):
                self.event(json.dumps(_reply("chat.completion.chunk", {"index": 0, "delta": delta})))
                time.sleep(0.01 if endless else 0)
            self.event(json.dumps(_reply("chat.completion.chunk", {"index": 0, "delta": {}, "finish_reason": finish})))
            self.event("[DONE]")
        except ConnectionError:
            self.server.hung_up.set()

    def event(self, data):
        self.wfile.write(f"data: {data}\n\n".encode())

    def send(self, status, payload, headers=None):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(payload).encode())


def _reply(kind, choice):
    return {"id": "1", "object": kind, "created": 1, "model": "scripted", "choices": [choice]}
