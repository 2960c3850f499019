"""Linear's API for one team. Queries are really executed, against the part of the schema we use."""

import functools
import itertools
import json
import threading
import uuid
from collections import defaultdict, deque
from datetime import UTC, datetime

from graphql import GraphQLError, build_schema, execute_sync, parse, validate

from tests.support.loopback import Loopback

KEY = "lin_api_dummy_key_for_tests_0000"
ADA = {"id": "00000000-0000-4000-8000-000000000001", "email": "Ada@example.com"}
"""The listed user, whose key it is."""
EVE = {"id": "00000000-0000-4000-8000-000000000002", "email": "eve@example.com"}
STATES = {
    "Backlog": "backlog",
    "Todo": "unstarted",
    "In Progress": "started",
    "In Review": "started",
    "Done": "completed",
    "Canceled": "canceled",
    "Duplicate": "duplicate",
}
PAGED = "first: Int, after: String, includeArchived: Boolean"
LISTS = ("Issue", "IssueHistory", "IssueLabel", "Comment", "WorkflowState")
SCHEMA = build_schema(
    "".join(f"type {n}Connection {{ nodes: [{n}!]! pageInfo: PageInfo! }}\n" for n in LISTS)
    + """
    scalar DateTime
    scalar DateTimeOrDuration
    enum IntegrationService { email slack }
    type PageInfo { hasNextPage: Boolean! endCursor: String }
    type User { id: ID! email: String! }
    type ExternalUser { id: ID! }
    type ExternalEntityInfo { id: String! }
    type IssueImport { id: ID! }
    type ActorBot { type: String! }
    type IssueLabel { id: ID! name: String! }
    type WorkflowState { id: ID! name: String! type: String! position: Float! }
    type Comment {
      id: ID! body: String! createdAt: DateTime! issueId: String
      user: User botActor: ActorBot externalUser: ExternalUser
    }
    type IssueHistory {
      createdAt: DateTime! actor: User botActor: ActorBot issueImport: IssueImport
      addedLabelIds: [String!] toTitle: String toTeamId: String
      updatedDescription: Boolean descriptionUpdatedBy: [User!]
    }
    type Issue {
      id: ID! identifier: String! title: String! description: String url: String! trashed: Boolean
      createdAt: DateTime! updatedAt: DateTime! state: WorkflowState!
      creator: User botActor: ActorBot externalUserCreator: ExternalUser asksRequester: User
      integrationSourceType: IntegrationService syncedWith: [ExternalEntityInfo!]
      labels(PAGED): IssueLabelConnection!
      history(PAGED): IssueHistoryConnection!
      comments(PAGED): CommentConnection!
    }
    input StringComparator { eqIgnoreCase: String in: [String!] }
    input DateComparator { gt: DateTimeOrDuration }
    input IssueIDComparator { eq: ID in: [ID!] }
    input TeamFilter { key: StringComparator }
    input IssueLabelFilter { name: StringComparator }
    input IssueLabelCollectionFilter { some: IssueLabelFilter }
    input WorkflowStateFilter { team: TeamFilter type: StringComparator }
    input NullableIssueFilter { id: IssueIDComparator }
    input CommentFilter { issue: NullableIssueFilter createdAt: DateComparator }
    input IssueFilter {
      id: IssueIDComparator team: TeamFilter state: WorkflowStateFilter
      labels: IssueLabelCollectionFilter
    }
    input CommentCreateInput { id: String issueId: String body: String }
    input IssueUpdateInput { stateId: String }
    type CommentPayload { success: Boolean! }
    type IssuePayload { success: Boolean! }
    type Query {
      issue(id: String!): Issue!
      issues(PAGED, filter: IssueFilter): IssueConnection!
      comments(PAGED, filter: CommentFilter): CommentConnection!
      workflowStates(PAGED, filter: WorkflowStateFilter): WorkflowStateConnection!
    }
    type Mutation {
      commentCreate(input: CommentCreateInput!): CommentPayload!
      issueUpdate(id: String!, input: IssueUpdateInput!): IssuePayload!
    }
    """.replace("PAGED", PAGED)
)
COMPARE = {
    "eq": lambda value, wanted: value == wanted,
    "eqIgnoreCase": lambda value, wanted: value.lower() == wanted.lower(),
    "gt": lambda value, wanted: datetime.fromisoformat(value) > datetime.fromisoformat(wanted),
    "in": lambda value, wanted: value in wanted,
    "some": lambda values, wanted: any(matches(value, wanted) for value in values),
}


def matches(value, conditions):
    return all(
        COMPARE[key](value, wanted) if key in COMPARE else matches(value[key], wanted)
        for key, wanted in conditions.items()
    )


def refusal(status, code=None, **headers):
    """A fault for `fail`. Without a code, the body is a proxy's and not JSON."""
    errors = {"errors": [{"message": f"Refused: {code}", "extensions": {"code": code}}]}
    body = errors if code else b"<html>Bad gateway</html>"
    return lambda connection, execute: connection.send(status, body, headers)


def lost_answer(connection, execute):
    execute()
    connection.drop()


def no_answer(connection, execute):
    execute()
    connection.stall()


@functools.cache
def _checked(query):
    """The same few queries come many times, and cost more to validate than to run."""
    document = parse(query)
    return document, [*map(str, validate(SCHEMA, document))]


class Linear(Loopback):
    """A field of an issue may hold an exception, which is raised when the field is asked for."""

    def __init__(self, now):
        super().__init__()
        self.now, self.key, self.page_size = now, KEY, 50
        self.issues, self.asked, self.headers = [], [], {}
        self.states = [
            {"id": f"state-{n}", "name": name, "type": kind, "position": n, "team": {"key": "ENG"}}
            for n, (name, kind) in enumerate(STATES.items())
        ]
        self._faults, self._lock = defaultdict(deque), threading.RLock()
        self._serial = itertools.count(1)

    def post(self, title, *labels, marked=True, state="Todo", **fields):
        number, names = len(self.issues) + 1, ["Retinue"] * marked + [*labels]
        issue = {
            "id": str(uuid.uuid4()),
            "identifier": f"ENG-{number}",
            "url": f"https://linear.example/issue/ENG-{number}",
            "title": title,
            "team": {"key": "ENG"},
            "creator": ADA,
            "createdAt": self._moment(),
            "updatedAt": self._moment(),
            "state": self._state("name", state),
            "labels": [{"id": f"label-{name}", "name": name} for name in names],
            "history": [],
            "comments": [],
            "moves": [],
        } | fields
        self.issues.append(issue)
        return issue

    def record(self, issue, actor, **change):
        """Adds to the issue's history."""
        issue["history"].append({"createdAt": self._moment(), "actor": actor} | change)
        issue["updatedAt"] = self._moment()

    def move(self, issue, name):
        issue.update(state=self._state("name", name), updatedAt=self._moment())

    def comment(self, issue, body, user=ADA, **fields):
        made = {"id": str(uuid.uuid4()), "body": body, "user": user, "createdAt": self._moment()}
        issue["comments"].append(
            made | {"issueId": issue["id"], "issue": {"id": issue["id"]}} | fields
        )

    def posted(self, issue, text=""):
        """The comments with this text that came through the API."""
        return [c["body"] for c in issue["comments"] if c.get("api") and text in c["body"]]

    def fail(self, operation, *faults):
        """Each fault answers one request with that operation's name."""
        self._faults[operation].extend(faults)

    def mend(self):
        self._faults.clear()

    def respond(self, connection):
        request = json.loads(connection.body)
        document, faults = _checked(request["query"])
        self.complaints += faults
        self.asked.append(operation := document.definitions[0].name.value)
        if connection.headers.get("Authorization") != self.key:
            refusal(400, "AUTHENTICATION_ERROR")(connection, None)
        elif self._faults[operation]:
            self._faults[operation].popleft()(connection, lambda: self._execute(request))
        else:
            connection.send(200, self._execute(request), self.headers)

    def _execute(self, request):
        with self._lock:
            root = {
                "issues": self.issues,
                "workflowStates": self.states,
                "comments": [comment for issue in self.issues for comment in issue["comments"]],
                "issue": self._issue,
                "commentCreate": self._create_comment,
                "issueUpdate": self._update,
            }
            options = {"variable_values": request["variables"], "field_resolver": self._resolve}
            document, _ = _checked(request["query"])
            return execute_sync(SCHEMA, document, root, **options).formatted

    def _resolve(self, source, info, **arguments):
        value = source.get(info.field_name)
        if isinstance(value, Exception):
            raise value
        if str(info.return_type).endswith("Connection!"):
            return self._page(value, **arguments)
        return value(**arguments) if callable(value) else value

    def _page(self, nodes, first=50, after=None, filter=None, includeArchived=False):
        """Newest first."""
        shown = [n for n in nodes[::-1] if includeArchived or not n.get("trashed")]
        found = [node for node in shown if matches(node, filter or {})]
        start = int(after or 0)
        end = start + min(first, self.page_size)
        more = {"hasNextPage": end < len(found), "endCursor": str(end)}
        return {"nodes": found[start:end], "pageInfo": more}

    def _issue(self, id):
        if found := [issue for issue in self.issues if issue["id"] == id]:
            return found[0]
        raise GraphQLError("Entity not found: Issue")

    def _create_comment(self, input):
        """A repeated id makes a second comment, since Linear does not promise to refuse it."""
        assert uuid.UUID(input["id"]).version == 4
        self.comment(self._issue(input["issueId"]), input["body"], id=input["id"], api=True)
        return {"success": True}

    def _update(self, id, input):
        issue, name = self._issue(id), self._state("id", input["stateId"])["name"]
        self.move(issue, name)
        issue["moves"].append(name)
        return {"success": True}

    def _state(self, field, value):
        return next(state for state in self.states if state[field] == value)

    def _moment(self):
        moment = datetime.fromtimestamp(self.now() + next(self._serial) / 1000, UTC)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def serve(team, **settings):
    """For a fixture to yield from: a stand-in that the team's home is pointed at."""
    linear = Linear(team.now)
    linear.settings = {"api_url": linear.url, "team": "eng", "users": "ada@example.com"} | settings
    team.configure(linear=linear.settings)
    team.add_secret("LINEAR_API_KEY", KEY)
    yield linear
    try:
        team.stop()
    finally:
        linear.server_close()
    assert not linear.complaints
    assert KEY not in str([issue["comments"] for issue in linear.issues])
