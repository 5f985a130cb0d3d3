"""A scripted model that speaks Anthropic's Messages API and Google's generateContent API.

usage: chat_mock.py FOLDER KEY

Listens on loopback and prints its port. Each request goes to FOLDER/requests as a
line of JSON. Without KEY the answer is 401. A prompt that holds RUN{COMMAND}END is answered with a
call of the agent's shell tool, and anything else with "Finished.". GET /drip sends one line, waits
for FOLDER/go, and sends another.
"""

import json
import re
import sys
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FOLDER, KEY = Path(sys.argv[1]), sys.argv[2]


def wanted_command(turns, model_role, parts_key):
    """The command in what was said since the model last spoke."""
    texts = []
    for turn in turns:
        parts = turn[parts_key]
        if turn.get("role") == model_role:
            texts = []
        elif isinstance(parts, str):
            texts.append(parts)
        else:
            texts += [part.get("text", "") for part in parts]
    found = re.findall(r"RUN\{(.*?)\}END", "\n".join(texts), re.S)
    return found[-1] if found else None


def anthropic_events(body):
    command = body.get("tools") and wanted_command(body["messages"], "assistant", "content")
    if command:
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": "Bash", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": "Finished."}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant",
               "model": body["model"], "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "usage": usage,
         "delta": {"stop_reason": "tool_use" if command else "end_turn"}},
        {"type": "message_stop"},
    ]


def google_reply(body):
    command = body.get("tools") and wanted_command(body["contents"], "model", "parts")
    call = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
    content = {"role": "model", "parts": [call if command else {"text": "Finished."}]}
    return {"candidates": [{"content": content, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 1, "totalTokenCount": 2}}


class Handler(BaseHTTPRequestHandler):
    def begin(self, status, content_type):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def reply(self, status, value):
        self.begin(status, "application/json")
        self.wfile.write(json.dumps(value).encode())

    def stream(self, events):
        self.begin(200, "text/event-stream")
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def drip(self):
        self.begin(200, "text/plain")
        self.wfile.write(b"first\n")
        while not (FOLDER / "go").exists():
            time.sleep(0.02)
        self.wfile.write(b"second\n")

    def serve(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        key = self.headers.get("x-api-key") or self.headers.get("x-goog-api-key")
        with open(FOLDER / "requests", "a") as log:
            log.write(json.dumps({"path": self.path, "key": key, "body": body}) + "\n")
        path = self.path.partition("?")[0]
        if key != KEY:
            self.reply(401, {"error": {"message": "wrong key"}})
        elif path.endswith("/v1/messages"):
            self.stream(anthropic_events(body))
        elif path.endswith(":streamGenerateContent"):
            self.stream([google_reply(body)])
        elif path.endswith(":generateContent"):
            self.reply(200, google_reply(body))
        elif path.endswith("/drip"):
            self.drip()
        else:
            self.reply(404, {"error": {"message": f"nothing at {path} for {key}"}})

    do_GET = do_POST = serve

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
