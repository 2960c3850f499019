"""Queries on work in progress: chains, conversations, their letters, turns and windows."""

from dataclasses import replace
from typing import Any

from bot.store import threads
from bot.store.kinds import STATE_OF_KIND, ChatState, DeferredState
from bot.store.rows import (
    OWNER,
    Chain,
    ChainState,
    Conversation,
    ConversationKind,
    Json,
    Letter,
    Message,
    Setup,
    State,
    Turn,
    Window,
)
from bot.store.table import Table, typed

UNFINISHED = "ended IS NULL AND kind != 'chat'"
IN_PROGRESS = (
    f"id IN (SELECT id FROM conversations WHERE {UNFINISHED} "
    "UNION ALL SELECT conversation FROM turns WHERE ended IS NULL)"
)
"""Unfinished work, and chats that are in mid-turn."""


def _conversation(columns: Json) -> Conversation:
    """Build a conversation, with the class of state that its kind names."""
    columns["state"] = typed(STATE_OF_KIND[columns.pop("kind")], columns["state"])
    columns["setup"] = typed(Setup, columns["setup"])
    return Conversation(**columns)


class Chains(Table[Chain]):
    name, row = "chains", Chain

    def _read(self, columns: Json) -> Chain:
        if refused := columns["state"].get("refused"):
            columns["state"]["refused"] = _conversation(refused)
        columns["state"] = typed(ChainState, columns["state"])
        return Chain(**columns)

    async def set_state(self, row: Chain, state: ChainState) -> Chain:
        return await self.change(row, state=state)

    async def live(self) -> list[Chain]:
        return await self._all("id IN live_chains AND NOT stopped ORDER BY id")

    async def since(self, moment: float) -> list[Chain]:
        return await self._all("at > ? ORDER BY at", moment)

    async def of_board_announced_by(self, persona: str) -> list[Chain]:
        return await self._all("origin = 'board' AND persona = ? AND NOT stopped", persona)

    async def places(self, chain: Chain) -> list[str]:
        """Return where a chain began, and the other places of that thread that have joined it."""
        if chain.place == OWNER:  # it may turn out to be one of those, which would get two copies
            return [OWNER]
        joined = await self._column(
            "SELECT reply_to FROM letters WHERE turn IN (SELECT id FROM turns WHERE chain = ?1) "
            "UNION SELECT reply_to FROM letters INDEXED BY letters_unread "
            "WHERE turn IS NULL AND chain = ?1",
            chain.id,
        )
        first_owner = self.session.first_owner()
        thread = threads.thread_of(chain.place, first_owner)
        others = [x for x in joined if x and threads.thread_of(x, first_owner) == thread]
        return list(dict.fromkeys([chain.place, *others]))

    async def latest_at(self, place: str) -> Chain | None:
        return await self._one("place = ? ORDER BY id DESC", place)


class Conversations(Table[Conversation]):
    name, row = "conversations", Conversation

    def _read(self, columns: Json) -> Conversation:
        return _conversation(columns)

    async def set_state(self, row: Conversation, state: State) -> Conversation:
        """Store a changed copy of a conversation's state, as `dataclasses.replace` makes one."""
        if state.kind != row.kind:
            raise TypeError(f"conversation {row.id} is a {row.kind}, and not a {state.kind}")
        return await self.change(row, state=state)

    def thread_of(self, place: str) -> str:
        return threads.thread_of(place, self.session.first_owner())

    async def chat(self, persona: str, place: str) -> Conversation:
        """Return the persona's chat for the thread of a place, begun now if there is none."""
        thread = self.thread_of(place)
        found = await self._one("kind = 'chat' AND persona = ? AND thread = ?", persona, thread)
        found = found or await self._adopt(persona, thread)
        return found or await self.add(
            Conversation(persona=persona, thread=thread, place=place, state=ChatState())
        )

    async def _adopt(self, persona: str, thread: str) -> Conversation | None:
        """Give a thread one of the chats that its places had while they were apart, if any.

        Which places share a thread depends on `owners`, so no schema migration can do this. The
        chat in mid-turn is chosen, or else the one used last. The others finish their work and
        get no more messages.
        """
        chats = await self._all(
            "kind = 'chat' AND persona = ? AND thread IS NOT NULL ORDER BY "
            "id IN (SELECT conversation FROM turns WHERE ended IS NULL) DESC, "
            "(SELECT max(touched) FROM windows WHERE conversation = conversations.id) DESC",
            persona,
        )
        chats = [chat for chat in chats if self.thread_of(chat.thread or "") == thread]
        if not chats:
            return None
        for other in chats[1:]:
            await self.change(other, thread=None)
        model = next((chat.setup.model for chat in chats if chat.setup.model), "")
        return await self.change(
            chats[0], thread=thread, setup=replace(chats[0].setup, model=model)
        )

    async def of_chain(self, chain: int) -> list[Conversation]:
        return await self._all("chain = ? ORDER BY id", chain)

    async def parent_of(self, row: Conversation) -> Conversation:
        """Return the parent of a kind that always has one, such as a stage's run."""
        if row.parent is None:
            raise TypeError(f"conversation {row.id} has no parent")
        return await self.get(row.parent)

    async def deferred_by(self, parent: int) -> list[Conversation]:
        """List the unfinished children that hold a conversation's deferred calls."""
        return await self._all(f"{UNFINISHED} AND parent = ? AND +kind = 'deferred'", parent)

    async def caller_of(self, number: int) -> Conversation:
        """Return a conversation or, for one that holds deferred calls, the one that made them."""
        row = await self.get(number)
        return await self.parent_of(row) if isinstance(row.state, DeferredState) else row

    async def family(self, first: Conversation, chain: int) -> list[Conversation]:
        """Return a conversation and all that it handed over in a chain, parents first."""
        found = {first.id: first}
        for other in await self.of_chain(chain):
            if other.parent in found:
                found[other.id] = other
        return list(found.values())

    async def unfinished(self) -> list[Conversation]:
        return await self._all(UNFINISHED)

    async def unfinished_under(self, parent: int) -> list[Conversation]:
        """Return the unfinished conversations that answer to this one.

        Those are its children, and any descendant whose nearer requesters have all ended.
        """
        return await self._all(
            "id IN (WITH RECURSIVE up (task, above) AS (SELECT id, parent FROM conversations "
            f"WHERE {UNFINISHED} UNION ALL SELECT task, parent FROM up JOIN conversations "
            "ON id = above WHERE ended IS NOT NULL) SELECT task FROM up WHERE above = ?) "
            "ORDER BY id",
            parent,
        )

    async def newest(self) -> int:
        [number] = await self._column("SELECT coalesce(max(id), 0) FROM conversations")
        return int(number)

    async def since(self, kind: ConversationKind, moment: float) -> list[Conversation]:
        return await self._all("kind = ? AND at > ? ORDER BY at", kind, moment)

    async def kinds_in_progress(self) -> list[ConversationKind]:
        return await self._column(f"SELECT DISTINCT kind FROM conversations WHERE {IN_PROGRESS}")

    async def stalled(self, kind: ConversationKind, moment: float) -> list[Conversation]:
        """Return the work in progress with nothing said, or decided on a card, since a time."""
        return await self._all(
            f"{IN_PROGRESS} AND +kind = ?1 AND +at < ?2 AND NOT EXISTS (SELECT 1 FROM windows "
            "WHERE conversation = conversations.id AND touched >= ?2) AND NOT EXISTS (SELECT 1 "
            "FROM cards WHERE chain = coalesce(conversations.chain, (SELECT chain FROM turns "
            "WHERE conversation = conversations.id AND ended IS NULL)) "
            "AND conversation = conversations.id AND (choice IS NULL OR decided >= ?2))",
            *(kind, moment),
        )

    async def with_work(self) -> list[int]:
        return await self._column(
            "SELECT conversation FROM turns WHERE ended IS NULL "
            "UNION SELECT conversation FROM letters WHERE turn IS NULL"
        )

    async def due(self) -> list[int]:
        """Return the conversations whose work was put off until a time that has come."""
        return await self._column(
            "SELECT conversation FROM turns WHERE ended IS NULL AND not_before > 0 "
            "AND not_before <= ?1 UNION SELECT conversation FROM letters "
            "WHERE turn IS NULL AND not_before > 0 AND not_before <= ?1",
            self.session.now(),
        )


class Letters(Table[Letter]):
    name, row = "letters", Letter

    async def add(self, row: Letter) -> Letter:
        self.session.signals.append(("wake", row.conversation))
        return await super().add(replace(row, text=self.session.redact(row.text)))

    async def send(
        self, to: Conversation, text: str, *, chain: int | None = None, **values: Any
    ) -> Letter:
        """Write to a conversation, in its own chain unless one is given, as a chat needs."""
        letter = Letter(conversation=to.id, chain=chain or to.own_chain, kind="task", text=text)
        return await self.add(replace(letter, **values))

    async def unread(self, conversation: int) -> list[Letter]:
        return await self._all("turn IS NULL AND conversation = ? ORDER BY id", conversation)

    async def unread_in_chain(self, chain: int) -> list[Letter]:
        return await self._all("turn IS NULL AND chain = ?", chain)

    async def unread_from_owner(self) -> list[Letter]:
        letters = await self._all("turn IS NULL AND kind = 'owner'")
        return sorted(letters, key=lambda letter: letter.id)

    async def read_in(self, turn: int) -> list[Letter]:
        return await self._all("turn = ? ORDER BY id", turn)

    async def to(self, conversation: int, chain: int) -> list[Letter]:
        """Return the letters that a conversation has read in one chain."""
        turns = "SELECT id FROM turns WHERE chain = ? AND conversation = ?"
        return await self._all(f"turn IN ({turns}) ORDER BY id", chain, conversation)

    async def reply_places(self, turn: Turn) -> list[str]:
        """Return the places that a turn's questions came from, each once.

        A turn that only brings a result answers the question that was asked last in its chain.
        """
        asked = [x for x in await self.to(turn.conversation, turn.chain) if x.reply_to]
        answered = [letter for letter in asked if letter.turn == turn.id] or asked[-1:]
        return list(dict.fromkeys(letter.reply_to for letter in answered if letter.reply_to))

    async def owner_words(self, chain: int, conversation: int) -> list[str]:
        """Return the owner's messages and card replies, in either the chain or the conversation."""
        here = "(chain = ?1 OR conversation = ?2)"
        return await self._column(
            f"SELECT text FROM letters WHERE kind = 'owner' AND {here} "
            f"UNION ALL SELECT verdict FROM cards WHERE choice = 'reply' AND {here} "
            "UNION ALL SELECT reason FROM calls WHERE chain = ?1 AND judge = 'owner'",
            *(chain, conversation),
        )

    async def drop(self, chain: int) -> None:
        sql = "UPDATE letters SET turn = 0 WHERE turn IS NULL AND chain = ?"
        await self.session.run(sql, chain)


class Turns(Table[Turn]):
    name, row = "turns", Turn

    async def open_in(self, conversation: int) -> Turn | None:
        return await self._one("ended IS NULL AND conversation = ?", conversation)

    async def open(self) -> list[Turn]:
        return await self._all("ended IS NULL")

    async def due(self) -> list[Turn]:
        """Return the open turns that were put off until a time that has come."""
        where = "ended IS NULL AND not_before > 0 AND not_before <= ?"
        return await self._all(where, self.session.now())

    async def of_chain(self, chain: int) -> list[Turn]:
        return await self._all("chain = ? ORDER BY id", chain)

    async def ended_since(self, moment: float) -> list[Turn]:
        return await self._all("ended > ? ORDER BY ended", moment)


class Windows(Table[Window]):
    name, row = "windows", Window

    async def latest(self, conversation: int) -> Window | None:
        return await self._one("conversation = ? ORDER BY id DESC", conversation)

    async def idle_since(self, moment: float) -> list[Window]:
        busy = "SELECT conversation FROM turns WHERE ended IS NULL"
        return await self._all(
            f"closed IS NULL AND touched < ? AND conversation NOT IN ({busy})", moment
        )


class Messages(Table[Message]):
    name, row = "messages", Message

    async def of(self, window: int) -> list[Message]:
        return await self._all("window = ? ORDER BY id", window)

    async def last(self, window: int) -> Message | None:
        return await self._one("window = ? ORDER BY id DESC", window)

    async def reply_in(self, turn: Turn) -> str:
        """Return the last thing that the model said in a turn."""
        found = await self._one(
            "window IN (SELECT id FROM windows WHERE conversation = ? AND touched >= ?) "
            "AND turn = ? AND role = 'assistant' AND said != '' ORDER BY id DESC",
            *(turn.conversation, turn.at, turn.id),
        )
        return found.said if found else ""

    async def replies_in(self, turn: Turn) -> list[Message]:
        """Return the model's replies in a turn, oldest first, across all of its windows."""
        return await self._all(
            "window IN (SELECT id FROM windows WHERE conversation = ? AND touched >= ?) "
            "AND turn = ? AND role = 'assistant' ORDER BY id",
            *(turn.conversation, turn.at, turn.id),
        )

    async def recent(self, conversation: int, limit: int) -> list[Message]:
        """Return what was last said since `/new`, without any turn that the provider refused."""
        newest = await self._all(
            "said != '' AND window IN (SELECT id FROM windows WHERE conversation = ?1 AND id > "
            "(SELECT coalesce(max(id), 0) FROM windows WHERE conversation = ?1 AND closed = 'new') "
            "ORDER BY id DESC LIMIT ?2) AND turn NOT IN (SELECT max(turn) FROM messages m "
            "JOIN windows w ON w.id = m.window WHERE conversation = ?1 AND closed = 'refused' "
            "GROUP BY w.id) ORDER BY id DESC LIMIT ?2",
            *(conversation, limit),
        )
        return newest[::-1]

    async def sources(self, window: int) -> list[str]:
        """Return the outside origins of everything in a window."""
        sql = "SELECT DISTINCT value FROM messages, json_each(sources) WHERE window = ?"
        return await self._column(sql, window)
