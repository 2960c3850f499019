"""Ask before a git push that could destroy remote history, even if pushing is whitelisted."""

import json
import re
import sys

DESTRUCTIVE = re.compile(r"--(force|mirror|delete|prune).*|-[a-zA-Z]*[fd][a-zA-Z]*|[+:].+")

call = json.load(sys.stdin)
given = call["tool_input"]
line = str(given.get("command")) if call["tool_name"] == "shell" and isinstance(given, dict) else ""
for command in re.split(r"[;&|\n]", line.replace("\\\n", " ")):
    words = [word.strip("'\"()") for word in command.split()]
    at = words.index("push") if "push" in words else 0
    if any(word.endswith("git") for word in words[:at]) and any(
        map(DESTRUCTIVE.fullmatch, words[at:])
    ):
        print(json.dumps({"decision": "ask", "reason": "a force push can destroy remote history"}))
        break
