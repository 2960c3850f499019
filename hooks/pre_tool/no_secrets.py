"""Deny a call that would put a private key or an access token into a file, command or message."""

import json
import re
import sys

SHAPES = {
    "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY-----(\\[rn]|\s)+[A-Za-z0-9+/]{20}",
    "an API key": r"(?<![A-Za-z0-9-])(sk-(ant|proj|or)-[\w-]{20}|sk-[A-Za-z0-9]{32}|AIza[\w-]{35})",
    "a Stripe key": r"[sr]k_live_[A-Za-z0-9]{16}",
    "a GitHub or GitLab token": r"gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30}|glpat-[\w-]{20}",
    "a Slack token": r"xox[abeprs]-[\w-]{20}",
    "an AWS access key": r"(AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])",
    "a Telegram bot token": r"\d{6}:AA[\w-]{30}",
}

given = json.load(sys.stdin)["tool_input"]
# What an edit removes is not going anywhere.
outgoing = json.dumps({key: value for key, value in given.items() if key != "old"})
outgoing = re.sub(r"\\[nrt]", " ", outgoing)
for name, shape in SHAPES.items():
    if re.search(shape, outgoing):
        print(f"This holds what looks like {name}. Refer to a variable instead.", file=sys.stderr)
        sys.exit(2)
