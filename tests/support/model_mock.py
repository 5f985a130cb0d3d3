#!/usr/bin/env python3
"""A scripted model behind OpenAI's Responses API, on loopback.

Usage: model_mock.py LOG. Prints its port, and takes only the key in $MOCK_KEY.

A prompt of the form "run: COMMAND" is answered with a call of the shell tool, and that call's
result with the text "Finished.". Any other prompt gets that text at once. LOG gains a line of JSON
for each request: the prompts of the conversation so far, and the results of its tools.
"""

import json
import os
import sys
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def prompts_in(items):
    """What the user said. The agent's own additions are in tags or under a heading."""
    texts = (part.get("text", "") for item in items if item.get("role") == "user"
             for part in item["content"])
    return [text for text in texts if not text.startswith(("<", "#"))]


def answer(items):
    prompt = (prompts_in(items) or [""])[-1]
    if prompt.startswith("run: ") and items[-1].get("type") != "function_call_output":
        arguments = {"cmd": prompt.removeprefix("run: "), "yield_time_ms": 30000}
        return {"type": "function_call", "name": "exec_command", "call_id": uuid.uuid4().hex,
                "arguments": json.dumps(arguments)}
    return {"type": "message", "role": "assistant", "id": f"msg_{uuid.uuid4().hex}",
            "content": [{"type": "output_text", "text": "Finished."}]}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path != "/v1/responses":
            return self.send_error(404)
        if self.headers.get("Authorization") != f"Bearer {os.environ['MOCK_KEY']}":
            return self.send_error(401)
        request = json.loads(body)
        items = request["input"]
        results = [item["output"] for item in items if item.get("type") == "function_call_output"]
        with open(sys.argv[1], "a", encoding="utf-8") as log:
            print(json.dumps({"model": request["model"], "prompts": prompts_in(items),
                              "results": results}), file=log)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        response = {"id": f"resp_{uuid.uuid4().hex}"}
        self.send_event("response.created", response=response)
        self.send_event("response.output_item.done", item=answer(items))
        return self.send_event("response.completed", response=response)

    def send_event(self, kind, **fields):
        self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    print(server.server_port, flush=True)
    server.serve_forever()
