"""An OpenAI-compatible server on loopback, around any function from messages to pieces.

A piece is text, or a whole `delta`.
"""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serving(reply, requests=None, refusal=lambda request: None):
    """`requests` gains each request. `refusal` gives the status and text of an error, or None."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if requests is not None:
                requests.append(request)
            if refusal(request):
                self.send_error(*refusal(request))
                return
            self.send_response(200 if self.path == "/v1/chat/completions" else 404)
            self.end_headers()
            with suppress(ConnectionError):
                for piece in reply(request["messages"]):
                    delta = piece if isinstance(piece, dict) else {"content": piece}
                    chunk = json.dumps({"choices": [{"delta": delta}]})
                    self.wfile.write(f"data: {chunk}\n\n".encode())
                self.wfile.write(b"data: [DONE]\n\n")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
