"""A scripted model with Anthropic's Messages, Google's generateContent and OpenAI's two APIs.

usage: chat_mock.py FOLDER KEY

Listens on loopback and prints its port. Each request goes to FOLDER/requests as a
line of JSON. Without KEY the answer is 401. A prompt that holds RUN{COMMAND}END is answered with a
call of the agent's shell tool, and anything else with "Finished.". GET /drip sends one line, waits
for FOLDER/go, and sends another. Through Anthropic's API, each line "CALL TOOL JSON" of the first
prompt is answered in turn with a call of that tool, if the agent has it.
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
        parts = turn.get(parts_key) or ""
        if turn.get("role") == model_role or turn.get("type") == "function_call":
            texts = []
        elif isinstance(parts, str):
            texts.append(parts)
        else:
            texts += [part.get("text", "") for part in parts]
    found = re.findall(r"RUN\{(.*?)\}END", "\n".join(texts), re.S)
    return found[-1] if found else None


def shell_call(body, command):
    """The name of the agent's shell tool, and its arguments as JSON."""
    names = [tool.get("function", tool).get("name") for tool in body["tools"]]
    if "exec_command" not in names:
        name = "Bash" if "Bash" in names else "bash"
        return name, json.dumps({"command": command, "description": "Do as told"})
    return "exec_command", json.dumps({"cmd": command, "yield_time_ms": 30000})


def listed_call(body):
    """The name and arguments of the first prompt's next CALL line, or None."""
    parts = body["messages"][0]["content"]
    text = parts if isinstance(parts, str) else "\n".join(part.get("text", "") for part in parts)
    names = [tool.get("name") for tool in body.get("tools", [])]
    calls = [call for call in re.findall(r"^CALL (\S+) (.*)$", text, re.M) if call[0] in names]
    made = sum(turn["role"] == "assistant" for turn in body["messages"])
    return calls[made] if made < len(calls) else None


def anthropic_events(body):
    command = body.get("tools") and wanted_command(body["messages"], "assistant", "content")
    call = listed_call(body) or (command and shell_call(body, command))
    if call:
        name, arguments = call
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": arguments}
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
         "delta": {"stop_reason": "tool_use" if call else "end_turn"}},
        {"type": "message_stop"},
    ]


def responses_events(body):
    command = body.get("tools") and wanted_command(body["input"], "assistant", "content")
    item = {"id": f"item_{uuid.uuid4().hex}", "status": "completed"}
    deltas = []
    if command:
        name, arguments = shell_call(body, command)
        item |= {"type": "function_call", "name": name, "call_id": item["id"],
                 "arguments": arguments}
    else:
        item |= {"type": "message", "role": "assistant",
                 "content": [{"type": "output_text", "text": "Finished."}]}
        deltas = [{"type": "response.output_text.delta", "item_id": item["id"],
                   "delta": "Finished."}]
    response = {"id": f"resp_{uuid.uuid4().hex}", "created_at": 1, "model": body["model"],
                "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
    added = item if command else item | {"content": []}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.added", "output_index": 0, "item": added},
        *deltas,
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]


def completion_events(body):
    command = body.get("tools") and wanted_command(body["messages"], "assistant", "content")
    delta = {"role": "assistant", "content": None if command else "Finished."}
    if command:
        name, arguments = shell_call(body, command)
        delta["tool_calls"] = [{"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function",
                                "function": {"name": name, "arguments": arguments}}]
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if command else "stop"}
    return [{"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "created": 1,
             "model": body["model"], "choices": [choice]}]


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
        path = self.path.partition("?")[0]
        key = self.headers.get("x-api-key") or self.headers.get("x-goog-api-key")
        if path.endswith(("/responses", "/chat/completions")):
            key = self.headers.get("Authorization", "").removeprefix("Bearer ")
        with open(FOLDER / "requests", "a") as log:
            log.write(json.dumps({"path": self.path, "key": key, "body": body}) + "\n")
        if key != KEY:
            self.reply(401, {"error": {"message": "wrong key"}})
        elif path.endswith("/v1/messages"):
            self.stream(anthropic_events(body))
        elif path.endswith("/responses"):
            self.stream(responses_events(body))
        elif path.endswith("/chat/completions"):
            self.stream(completion_events(body))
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
