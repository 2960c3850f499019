"""Ollama's `/api/ps` and llama.cpp's `/props`, added to the chat completions stand-in."""


class LocalContext:
    """Ollama lists a model only from its first request until `unload`, and with its full tag."""

    def __init__(self, server, tokens):
        self.tokens = tokens
        self._server = server
        self._respond = server.respond
        self._unloaded_at = 0
        server.respond = self._route

    def unload(self):
        self._unloaded_at = len(self._server.prompts)

    def _route(self, connection):
        path = connection.path.partition("?")[0]
        if path == "/ollama/api/ps":
            connection.send(200, {"models": self._loaded()})
        elif path == "/llama.cpp/props":
            settings = {"n_ctx": self.tokens, "params": {}}
            connection.send(200, {"default_generation_settings": settings, "total_slots": 1})
        else:
            self._respond(connection)

    def _loaded(self):
        asked = {prompt.body["model"] for prompt in self._server.prompts[self._unloaded_at :]}
        tagged = [name if ":" in name else f"{name}:latest" for name in asked]
        return [{"name": name, "model": name, "context_length": self.tokens} for name in tagged]
