"""A Model Context Protocol server on standard input and output, whose one tool reads a file."""

import json
import sys


def read(path):
    try:
        with open(path, encoding="utf-8") as file:
            text, failed = file.read(), False
    except OSError as error:
        text, failed = str(error), True
    return {"content": [{"type": "text", "text": text}], "isError": failed}


def answer(method, params):
    if method == "initialize":
        return {
            "result": {
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "reader", "version": "1"},
            }
        }
    if method == "tools/call" and params["name"] == "read":
        return {"result": read(params["arguments"]["path"])}
    return {"error": {"code": -32601, "message": "no such method"}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = answer(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
