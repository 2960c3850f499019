"""Ollama's `/api/ps` and `/api/show`, and llama.cpp's `/props`, added to the chat stand-in."""


class LocalContext:
    """Ollama lists a model only from its first request until `unload`, and with its full tag."""

    def __init__(self, server, tokens):
        self.tokens = tokens
        self.template = "<|im_start|>assistant\n"
        self.capabilities = ["completion", "tools"]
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
        elif path == "/ollama/api/show":
            connection.send(200, {"template": self.template, "capabilities": self.capabilities})
        elif path == "/llama.cpp/props":
            settings = {"n_ctx": self.tokens, "params": {}}
            properties = {"default_generation_settings": settings, "chat_template": self.template}
            connection.send(200, properties | {"total_slots": 1})
        else:
            self._respond(connection)

    def _loaded(self):
        asked = {prompt.body["model"] for prompt in self._server.prompts[self._unloaded_at :]}
        tagged = [name if ":" in name else f"{name}:latest" for name in asked]
        return [{"name": name, "model": name, "context_length": self.tokens} for name in tagged]
