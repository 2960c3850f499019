"""A small MCP server for the other tests to run: over stdio, or given a transport and a socket."""

import gc
import os
import socket
import sys
from pathlib import Path


def serve(*arguments):
    import anyio
    import uvicorn
    from mcp.server.mcpserver import Context, MCPServer
    from mcp.types import ToolAnnotations

    server = MCPServer("notes", log_level="ERROR")

    def record(line):
        with Path(os.environ["RECORD"]).open("a") as file:
            print(line, file=file)

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def note(text: str, times: int = 1) -> str:
        record(f"note {text}")
        return text * times

    @server.tool(name="env.names")
    def names() -> str:
        return " ".join(os.environ) + f" own={os.environ.get('OWN')}"

    @server.tool()
    async def hang() -> str:
        record("hang")
        await anyio.sleep_forever()

    @server.tool()
    def die() -> str:
        record("die")
        os._exit(1)

    @server.tool()
    def header(ctx: Context) -> str:
        return ctx.request_context.request.headers["authorization"]

    record(f"start {os.getpid()}")
    print("my key is", os.environ.get("OWN"), file=sys.stderr, flush=True)
    if not arguments:
        server.run()
        return
    app = server.sse_app() if arguments[0] == "sse" else server.streamable_http_app()
    config = uvicorn.Config(app, log_level="error")
    uvicorn.Server(config).run([socket.socket(fileno=int(arguments[1]))])


if __name__ == "__main__":
    gc.disable()  # it lives for a second or two, mostly importing
    serve(*sys.argv[1:])
