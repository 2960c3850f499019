"""One issue and its task. Every step is safe to repeat, so a crash needs no recovery."""

import hashlib
import uuid
from typing import TypedDict, cast

from bot.agent.runtime import Runtime
from bot.home.i18n import Phrase
from bot.home.linear import Linear
from bot.store.board import Comment, Task
from bot.store.journal import Tx
from bot.store.rows import Json
from bot.team.notices import notify
from bot.work.board import tasks
from bot.work.linear import queries, states, trust
from bot.work.linear.client import Client
from bot.work.linear.markup import inert

ORIGIN = "linear"
KEY, REFUSED = "linear:", "linear-refused:"
OURS = "7e71a0e0"
"""How our comments' ids begin. The key is usually the owner's, so their author says nothing."""
COMMENT_CHARS = 50_000


class IssueLink(TypedDict):
    """What Linear has been shown of a task. It is the mark named by the task's key."""

    identifier: str
    state: str
    comment: int  # the last of the board's comments to be posted


def issue_of(task: Task) -> str:
    return (task.key or "").removeprefix(KEY)


def is_ours(comment: Json) -> bool:
    return bool(comment["id"].startswith(OURS))


class Mirror:
    def __init__(self, rt: Runtime, settings: Linear, client: Client) -> None:
        self._rt, self._journal, self._settings, self._client = rt, rt.journal, settings, client
        self._states: dict[str, str] = {}

    async def learn_states(self) -> None:
        found = await self._client.all(queries.STATES, team=self._settings.team)
        self._states = states.choose(self._settings, found)

    async def link(self, task: Task) -> IssueLink:
        return cast(IssueLink, await self._journal.read.key_values.get(KEY + issue_of(task)))

    async def is_new(self, offer: Json) -> bool:
        key_values = self._journal.read.key_values
        refused = await key_values.get(REFUSED + offer["id"]) == self._version(offer)
        return not refused and not await key_values.get(KEY + offer["id"])

    async def claim(self, offer: Json) -> None:
        """Post an issue as a task, or refuse it if it is not trusted.

        The history is read after the text, so that it covers every edit in that text.
        """
        issue = await self._client.pages(queries.ISSUE, id=offer["id"])
        history = await self._client.all(queries.HISTORY, id=offer["id"])
        if why := trust.objection(self._settings, issue, history):
            await self._refuse(offer, issue, why)
            return
        comments = await self._client.all(queries.COMMENTS, id=offer["id"])
        given = trust.labels(self._settings, issue, history)
        labels = [name for name in given if name.lower() != self._settings.label.lower()]
        home, key, body = self._rt.home, KEY + offer["id"], issue["description"] or ""
        async with self._journal.write() as tx:
            task = await tasks.post(
                tx, home, issue["title"], body, labels=labels, origin=ORIGIN, key=key
            )
            await tasks.note(tx, task, issue["url"], ORIGIN)
            await tx.key_values.set(
                key, IssueLink(identifier=offer["identifier"], state="todo", comment=0)
            )
            await self._import_comments(tx, task, comments)

    async def _refuse(self, offer: Json, issue: Json, why: Phrase) -> None:
        """Record that an issue was refused, and tell the owner once.

        An outsider's issue waits for the digest, or outsiders could use up urgent notices.
        """
        home, mark = self._rt.home, REFUSED + offer["id"]
        text = home.say("linear.refused", issue=offer["identifier"], why=why)
        async with self._journal.write() as tx:
            if not await tx.key_values.get(mark):
                urgent = trust.is_by_listed(self._settings, issue, "creator")
                await notify(tx, home, ORIGIN, home.secretary.name, text, urgent=urgent)
            await tx.key_values.set(mark, self._version(offer))

    def _version(self, offer: Json) -> list[str]:
        """Return the values that a refusal depends on. It stands until one of them changes."""
        return [offer["updatedAt"], self._settings.label, *self._settings.users]

    async def has_news(self, task: Task) -> bool:
        link = await self.link(task)
        return link["state"] != _state(task) or bool(await self._unsent(task, link))

    async def visit(self, task: Task) -> None:
        """Sync a task and its issue, in both directions.

        It reads before it writes, so that it neither undoes a cancellation nor posts twice.
        """
        gone, closed = await self._issue_status(task)
        link = await self.link(task)
        if gone or (closed and link["state"] != "cancelled"):  # or else the board has reopened it
            async with self._journal.write() as tx:
                await tasks.cancel(tx, self._rt.home, task, author=ORIGIN)
                link["state"] = _state(await tx.tasks.get(task.id))
                await tx.key_values.set(KEY + issue_of(task), link)
        comments = [] if gone else await self._client.all(queries.COMMENTS, id=issue_of(task))
        if closed and comments:  # one of them may have come with a reopening, since that look
            _, closed = await self._issue_status(task)
        async with self._journal.write() as tx:
            await self._import_comments(tx, task, comments, closed=closed)
            task = await tx.tasks.get(task.id)
        for said in await self._unsent(task, link):
            if not gone:
                await self._post(task, said, comments)
            link["comment"] = said.id
            await self._save(task, link)
        if link["state"] != _state(task):
            link["state"] = state = _state(task)
            await self._client.change(queries.MOVE, id=issue_of(task), state=self._states[state])
            await self._save(task, link)

    async def _issue_status(self, task: Task) -> tuple[bool, bool]:
        """Return whether a task's issue is gone, and whether it is gone or cancelled."""
        found = (await self._client.ask(queries.STANDING, id=issue_of(task)))["issues"]["nodes"]
        gone = not found or bool(found[0]["trashed"])
        return gone, gone or found[0]["state"]["type"] in ("canceled", "duplicate")

    async def _import_comments(
        self, tx: Tx, task: Task, comments: list[Json], *, closed: bool = False
    ) -> None:
        """Add listed users' comments to a task. On a cancelled issue they start nothing."""
        for said in sorted(comments, key=lambda said: said["createdAt"]):
            if is_ours(said) or not trust.is_by_listed(self._settings, said, "user"):
                continue
            author, key, text = said["user"]["email"], KEY + said["id"], said["body"]
            if not closed:
                await tasks.comment(tx, self._rt.home, task, text, author=author, key=key)
            elif not await tx.comments.keyed(key):
                text = self._journal.redact(text)
                await tx.comments.add(
                    Comment(task=task.id, author=author, kind="note", text=text, key=key)
                )

    async def _unsent(self, task: Task, link: IssueLink) -> list[Comment]:
        """Return the comments still to post: a task's results, and why it is blocked.

        Other notes are left out, because each comment notifies people.
        """
        since = await self._journal.read.comments.of(task.id, after=link["comment"])
        reason = _state(task) == "blocked" and task.reason
        blocks = [said for said in since if said.kind == "note" and reason and reason in said.text]
        return [said for said in since if said.kind == "result" or said in blocks[-1:]]

    async def _post(self, task: Task, said: Comment, present: list[Json]) -> None:
        digest = hashlib.sha256(f"{task.key} {said.id} {said.at}".encode()).hexdigest()
        number = str(uuid.UUID((OURS + digest)[:32], version=4))
        if all(comment["id"] != number for comment in present):
            text = self._journal.redact(said.text)
            body = inert(text[:COMMENT_CHARS])
            if len(text) > COMMENT_CHARS or not text.strip():
                body = f"{self._rt.home.say('linear.on_board', id=task.id)}\n\n{body}"
            await self._client.change(queries.COMMENT, id=number, issue=issue_of(task), body=body)

    async def _save(self, task: Task, link: IssueLink) -> None:
        async with self._journal.write() as tx:
            await tx.key_values.set(KEY + issue_of(task), link)


def _state(task: Task) -> str:
    return "cancelled" if task.cancelled else task.state
