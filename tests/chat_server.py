"""A server on loopback that speaks OpenAI's chat API, and says or fails as a test tells it to."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

USAGE = {"prompt_tokens": 100, "completion_tokens": 7}
HANG_UP = "hang up"
SILENCE = "silence"


class Response(NamedTuple):
    status: int
    body: object  # JSON, or the very text
    headers: tuple = ()


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"role": "assistant", "content": content} | message}
    return Response(200, {"choices": [choice | {"finish_reason": finish_reason}], "usage": USAGE})


def translation(text):
    return completion(json.dumps({"translation": text}))


def error(status, message, *, headers=(), **fields):
    body = {"message": message, "type": "invalid_request_error", "param": None, "code": None}
    return Response(status, {"error": body | fields}, headers)


def data_of(request):
    """The JSON object in which a request has the user's text."""
    return json.loads(request["messages"][1]["content"])


class ChatServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.keys = set()
        self.respond = None  # a function from a request to its response
        self.stopping = threading.Event()

    def says(self, *responses):
        """Gives these responses in turn, and then the last for ever."""
        waiting = list(responses)
        self.respond = lambda request: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.add(self.headers["Authorization"])
        response = self.server.respond(request)
        if response == SILENCE:
            self.server.stopping.wait()
        if response in (SILENCE, HANG_UP):
            return
        status, body, headers = response
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            own = [("Content-Type", "application/json"), ("Content-Length", len(content))]
            for name, value in [*own, *headers]:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def chat_server():
    with ChatServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.stopping.set()
            server.shutdown()
