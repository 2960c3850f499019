"""The crash campaign's git project: the owner's taps on its results, and the rules for them.

Each `branch` job is a board task that adds one file, named after its token, in a copy of the
project. The evidence is the checkout, the reflogs of it and of a local remote, and the log of a
stand-in for `gh`.
"""

import re
from collections import Counter

from benchmarks.crash_model import BUILDER, TOKEN
from benchmarks.repositories import commit_all, git

RULES = (
    "checkout touched before Merge",
    "merged twice",
    "pushed twice",
    "pushed untapped",
    "merge or push lost",
    "copy left behind",
)
BUTTONS = ("Push", "Merge", "Discard")
PLANS = (("Push", "Merge"), ("Merge",), ("Push", "Discard"), ("Discard",))
PLAN_WEIGHTS = (6, 2, 1, 1)
CONFIRMATIONS = {
    "Push": r"^Pushed .*{token}.*pull request: ",
    "Merge": r"^(Merged|main .* already has this work).*{token}",
    "Discard": r"^Discarded: .*{token}",
}
UNCOMMITTED = "The owner has not committed this.\n"
GH = """\
#!/bin/sh
case "$1 $2" in
"pr create") echo "$4" >> "$HOME/pull-requests.txt"; echo "pull/1" ;;
"pr list") if grep -qxF -e "$3" "$HOME/pull-requests.txt"; then echo "pull/1"; fi ;;
esac
"""


class Project:
    """A repository with an uncommitted edit and a remote, and the persona that works on it."""

    def __init__(self, team, rng):
        self._team, self._rng = team, rng
        self.chat = team.hire(
            BUILDER, isolate=True, grants={"sealed": True}, tests="test -f mine.txt"
        )
        folder = team.home.parent
        self.checkout, self.remote = team.workspace(BUILDER), folder / "remote.git"
        self.pull_requests = folder / "pull-requests.txt"
        self.pull_requests.touch()
        (self.checkout / "mine.txt").write_text("Committed.\n")
        commit_all(self.checkout)
        (self.checkout / "mine.txt").write_text(UNCOMMITTED)
        git(folder, "init", "--bare", self.remote.name)
        git(self.remote, "config", "core.logAllRefUpdates", "true")
        git(self.checkout, "remote", "add", "origin", str(self.remote))
        (folder / "bin").mkdir()
        (folder / "bin/gh").write_text(GH)
        (folder / "bin/gh").chmod(0o755)
        team.environ["PATH"] = f"{folder / 'bin'}:{team.environ['PATH']}"
        self.tapped = {label: set() for label in BUTTONS}  # the tokens, by button
        self.counts = Counter()
        self._results = {}  # token: its message
        self._plans = {}  # token: the buttons whose work is still to be confirmed
        self._pressed = set()  # tokens whose next button has been tapped
        self._read = 0

    def tend(self, labels):
        """Read the new messages, and tap each result's next button if it is among `labels`."""
        messages = self.chat.messages
        for message in messages[self._read :]:
            self._notice(message)
        self._read = len(messages)
        for token, plan in self._plans.items():
            if plan and token not in self._pressed and plan[0] in labels:
                self._tap(plan[0], token)
                if self._rng.random() < 0.25:
                    self.counts["tapped twice"] += 1
                    self._tap(plan[0], token)

    def _tap(self, label, token):
        self.tapped[label].add(token)
        self._pressed.add(token)
        self.counts[label] += 1
        self.chat.tap(label, self._results[token])

    def _notice(self, message):
        tokens = set(re.findall(TOKEN, message.text))
        if "Merge" in message.buttons:
            [token] = tokens
            self._results[token] = message
            self._plans.setdefault(token, [*self._rng.choices(PLANS, PLAN_WEIGHTS)[0]])
        elif re.search(r"(?i)a restart .*press .* again", message.text):
            self.counts["told to press again"] += 1
            self._pressed -= tokens or set(self._pressed)
        for token in tokens:
            plan = self._plans.get(token)
            if plan and re.search(CONFIRMATIONS[plan[0]].format(token=token), message.text, re.S):
                plan.pop(0)
                self._pressed.discard(token)

    def is_due(self, label):
        """Return whether some result has this button still to be tapped."""
        return any(label in plan and t not in self.tapped[label] for t, plan in self._plans.items())

    def count_results(self):
        return len(self._results)

    def unconfirmed(self):
        return [f"{plan[0]} {token}" for token, plan in self._plans.items() if plan]

    def copies(self):
        """List the copies on disk, whole or not."""
        folders = self._team.home.glob("workspaces/.copies/*")
        return [
            path.name for path in folders if re.match(r"\d+(-trial)?$|draft-|removed-", path.name)
        ]

    def after_kill(self):
        """Check that the checkout has only the owner's edit and the work that was to be merged."""
        allowed = {".git", "mine.txt", *(f"{token}.txt" for token in self.tapped["Merge"])}
        for name in {path.name for path in self.checkout.iterdir()} - allowed:
            yield "checkout touched before Merge", name
        if (self.checkout / "mine.txt").read_text() != UNCOMMITTED:
            yield "checkout touched before Merge", "the owner's edit is gone"
        if (self.checkout / ".git/HEAD").read_text() != "ref: refs/heads/main\n":
            yield "checkout touched before Merge", "it is on another branch"

    def at_end(self):
        yield from self.after_kill()
        yield from self._merges()
        yield from self._pushes()
        yield from (("merge or push lost", f"no word of {what}") for what in self.unconfirmed())
        yield from (("copy left behind", name) for name in self.copies())

    def _merges(self):
        if (status := git(self.checkout, "status", "--porcelain")) != " M mine.txt":
            yield "checkout touched before Merge", status
        added = git(self.checkout, "log", "--no-merges", "--format=", "--name-only", "main")
        merged = Counter(re.findall(TOKEN, added))
        moves = len(git(self.checkout, "reflog", "main").splitlines()) - 1
        if max(moves, merged.total()) > len(merged):
            yield "merged twice", f"main moved {moves} times for {dict(merged)}"
        for token in merged.keys() - self.tapped["Merge"]:
            yield "checkout touched before Merge", f"{token} is on main"
        for token in self.tapped["Merge"] - merged.keys():
            yield "merge or push lost", f"{token} is not on main"

    def _pushes(self):
        pushed, requests = Counter(), self.pull_requests.read_text().split()
        for name in git(self.remote, "branch", "--format=%(refname:short)").split():
            token = re.search(TOKEN, name.upper())
            pushed[token[0] if token else name] += len(
                git(self.remote, "reflog", name).splitlines()
            )
        opened = Counter(re.findall(TOKEN, " ".join(requests).upper()))
        for what, counted in (("push", pushed), ("pull request", opened)):
            for token in counted.keys() | self.tapped["Push"]:
                if token not in self.tapped["Push"]:
                    yield "pushed untapped", f"{what} of {token}"
                elif counted[token] > 1:
                    yield "pushed twice", f"{what} of {token}"
                elif not counted[token]:
                    yield "merge or push lost", f"{what} of {token}"
