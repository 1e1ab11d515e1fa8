"""An OpenAI-compatible server on loopback that gives queued replies and records what it is asked."""

import json
import re
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class LoopbackServer:
    """Serves `handle(exchange)` from threads while its `with` block lasts."""

    def __init__(self):
        owner = self

        class Exchange(BaseHTTPRequestHandler):
            def serve(self):
                with suppress(ConnectionError):
                    owner.handle(self)

            do_GET = do_HEAD = do_POST = serve

            def start(self, status=200, headers=()):
                self.send_response(status)
                for name, value in dict(headers).items():
                    self.send_header(name, str(value))
                self.end_headers()

            def send_json(self, value, status=200, headers=()):
                body = json.dumps(value).encode()
                self.start(
                    status, {"Content-Type": "application/json", "Content-Length": len(body), **dict(headers)}
                )
                self.wfile.write(body)

            def send_event(self, value):
                self.wfile.write(
                    f"data: {value if isinstance(value, str) else json.dumps(value)}\n\n".encode()
                )

            def log_message(self, *_):
                pass

        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Exchange)
        self.origin = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class ScriptedServer(LoopbackServer):
    """`requests` holds each request's JSON body; `headers` and `paths` hold the rest of it."""

    def __init__(self):
        super().__init__()
        self.url = f"{self.origin}/v1"
        self.requests, self.headers, self.paths = [], [], []
        self._script = deque()

    def handle(self, exchange):
        body = json.loads(exchange.rfile.read(int(exchange.headers.get("Content-Length", 0))) or "{}")
        self.requests.append(body)
        self.headers.append({name.lower(): value for name, value in exchange.headers.items()})
        self.paths.append(exchange.path)
        if self._script:
            self._script.popleft()(exchange, body)
        else:
            exchange.send_json({"error": {"message": "The test queued no reply."}}, 500)

    def respond(self, act):
        """Queue `act(exchange, body)`, which writes the response itself."""
        self._script.append(act)

    def reply(self, content, *, finish="stop", prompt_tokens=None, **message):
        """Queue a text or a JSON value. It is streamed word by word if the client asks for that."""
        text = content if isinstance(content, str) else json.dumps(content)

        def act(exchange, body):
            read = prompt_tokens or len(json.dumps(body.get("messages", ""))) // 4
            usage = {"prompt_tokens": read, "completion_tokens": len(text) // 4}
            if not body.get("stream"):
                choice = {
                    "message": {"role": "assistant", "content": text, **message},
                    "finish_reason": finish,
                }
                return exchange.send_json({"choices": [choice], "usage": usage})
            exchange.start(200, {"Content-Type": "text/event-stream"})
            for word in re.findall(r"\s*\S+|\s+", text):
                exchange.send_event({"choices": [{"delta": {"content": word}, "finish_reason": ""}]})
            exchange.send_event({"choices": [{"delta": {}, "finish_reason": finish}]})
            exchange.send_event({"choices": [], "usage": usage})
            return exchange.send_event("[DONE]")

        self.respond(act)

    def translate(self, action, /, **words):
        """Queue a reply that the Translator reads as this call."""
        self.translate_all((action, words))

    def translate_all(self, *calls):
        """Queue one translation of several (action, words) pairs."""
        self.reply({"actions": [{"action": action, "parameters": words} for action, words in calls]})

    def fail(self, status, message="", headers=()):
        self.respond(lambda exchange, _: exchange.send_json({"error": {"message": message}}, status, headers))

    def hang(self):
        """Queue a request that is never answered."""
        self.respond(lambda *_: self.closing.wait())
