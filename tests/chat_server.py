"""A scripted chat endpoint on loopback, which answers as OpenAI's API documents."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Refusal(NamedTuple):
    status: int
    message: str = "Try again."
    code: str | None = None
    headers: tuple = ()


def call(name, number=0, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": f"call_{number}", "type": "function", "function": function}


@contextmanager
def serving(respond, models=("tiny",)):
    """`respond(request)` gives a text, a list of tool calls, or a `Refusal`.

    Yields the server, which has its `url` and the `requests` with their headers.
    """

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_GET(self):
            self.answer(200, {"data": [{"id": name} for name in models]})

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append(request | {"headers": dict(self.headers), "path": self.path})
            reply = _objection(request["messages"]) or respond(request)
            if isinstance(reply, Refusal):
                error = {"message": reply.message, "code": reply.code}
                return self.answer(reply.status, {"error": error}, reply.headers)
            content = {"content": reply} if isinstance(reply, str) else {"tool_calls": reply}
            message = {"role": "assistant", "content": None} | content
            return self.answer(200, {"choices": [{"message": message}]})

        def answer(self, status, body, headers=()):
            data = json.dumps(body).encode()
            self.send_response(status)
            for name, value in (("Content-Length", len(data)), *headers):
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}/v1", []
        server.handle_error = lambda *_: None  # A worker may be stopped in mid-call.
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def _objection(messages):
    """As the real API does, refuse a conversation in which a tool call has no result."""
    calls = [call["id"] for message in messages for call in message.get("tool_calls", ())]
    results = [message["tool_call_id"] for message in messages if message["role"] == "tool"]
    return None if calls == results else Refusal(400, "Each tool call needs its result.")
