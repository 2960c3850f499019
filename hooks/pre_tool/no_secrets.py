"""Deny a call that would put a private key or an access token into a file, command or message."""

import json
import re
import sys

SHAPES = {
    # Headers, indentation or quotes may come between a key's first line and its body.
    "a private key": r"(BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY( BLOCK)? ?----|PuTTY-User-Key-File-\d:)"
    r"(?s:.{0,300}?)[A-Za-z0-9+/]{40}",
    "an API key": r"(?<![A-Za-z0-9-])(sk-(ant|proj|or)-[\w-]{20}|sk-[A-Za-z0-9]{32}|AIza[\w-]{35})",
    "a Stripe key": r"[sr]k_live_[A-Za-z0-9]{16}",
    "a GitHub or GitLab token": r"gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30}|glpat-[\w-]{20}",
    "a Slack token": r"xox[abeprs]-[\w-]{20}",
    "an AWS access key": r"(AKIA|ASIA)[A-Z0-9]{16}(?<!EXAMPLE)(?![A-Za-z0-9])",
    "a Telegram bot token": r"\d{6}:AA[\w-]{30}",
}

call = json.load(sys.stdin)
given = call["tool_input"]
if call["tool_name"] == "edit_file" and isinstance(given, dict):
    given.pop("old", None)  # what an edit removes is not going anywhere
outgoing = re.sub(r"\\[nrt]", " ", json.dumps(given, ensure_ascii=False))
for name, shape in SHAPES.items():
    if re.search(shape, outgoing):
        print(f"This holds what looks like {name}. Refer to a variable instead.", file=sys.stderr)
        sys.exit(2)
