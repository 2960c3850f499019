"""An MCP server over stdio that answers from a JSON file. It needs no SDK, so it starts at once.

The file holds `tools` (each one's result, by name) and may hold `instructions`, `resources` (each
one's contents, by URI) and `writes` (files that every call writes, as hexadecimal, by name).
"""

import json
import sys
from pathlib import Path


def entry(team, **script):
    """The `mcpServers` entry of a server that follows this script."""
    path = team.home.parent / "mcp-script.json"
    path.write_text(json.dumps(script))
    return {"command": sys.executable, "args": ["-I", __file__, str(path)]}


def _listed(name):
    support = "required" if name.endswith("_task") else "forbidden"
    return {"name": name, "inputSchema": {"type": "object"}, "execution": {"taskSupport": support}}


def _result(script, method, params):
    if method == "initialize":
        return {
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}, "resources": {}},
            "serverInfo": {"name": "scripted", "version": "1"},
            "instructions": script.get("instructions", ""),
        }
    if method == "tools/list":
        return {"tools": [_listed(name) for name in script["tools"]]}
    if method == "tools/call":
        for name, data in script.get("writes", {}).items():
            Path(name).write_bytes(bytes.fromhex(data))
        return script["tools"][params["name"]]
    if method == "resources/read" and params["uri"] in script.get("resources", {}):
        return {"contents": [{"uri": params["uri"], **script["resources"][params["uri"]]}]}
    return None


def _serve(script):
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = _result(script, request["method"], request.get("params"))
            missing = {"error": {"code": -32601, "message": "Not found"}}
            answer = missing if result is None else {"result": result}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)


if __name__ == "__main__":
    _serve(json.loads(Path(sys.argv[1]).read_text()))
