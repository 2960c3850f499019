"""Everything that is asked of Linear. A list takes `$after`, and is named `page` in the answer."""

_MORE = "pageInfo { hasNextPage endCursor }"
_TEAM = "team: {key: {eqIgnoreCase: $team}}"
_ACTOR = "{ id email }"

STATES = f"""query States($team: String!, $after: String) {{
  page: workflowStates(first: 50, after: $after, filter: {{{_TEAM}}}) {{
    nodes {{ id name type position }} {_MORE} }} }}"""

OFFERED = f"""query Offered($team: String!, $label: String!, $after: String) {{
  page: issues(first: 50, after: $after, filter: {{
    {_TEAM}, labels: {{some: {{name: {{eqIgnoreCase: $label}}}}}},
    state: {{type: {{in: ["triage", "backlog", "unstarted"]}}}}
  }}) {{ nodes {{ id identifier createdAt updatedAt }} {_MORE} }} }}"""

ISSUE = f"""query Issue($id: String!, $after: String) {{
  issue(id: $id) {{
    title description url creator {_ACTOR} botActor {{ type }} externalUserCreator {{ id }}
    integrationSourceType asksRequester {{ id }} syncedWith {{ id }}
    page: labels(first: 50, after: $after) {{ nodes {{ id name }} {_MORE} }} }} }}"""

HISTORY = f"""query History($id: String!, $after: String) {{
  issue(id: $id) {{ page: history(first: 50, after: $after) {{
    nodes {{
      createdAt actor {_ACTOR} botActor {{ type }} issueImport {{ id }}
      addedLabelIds toTitle toTeamId updatedDescription descriptionUpdatedBy {_ACTOR}
    }} {_MORE} }} }} }}"""

STANDING = """query Standing($id: ID!) {
  issues(first: 1, includeArchived: true, filter: {id: {eq: $id}}) {
    nodes { trashed state { type } } } }"""

COMMENTS = f"""query Comments($id: String!, $after: String) {{
  issue(id: $id) {{ page: comments(first: 50, after: $after) {{
    nodes {{ id body createdAt user {_ACTOR} botActor {{ type }} externalUser {{ id }} }}
    {_MORE} }} }} }}"""

COMMENTED = f"""query Commented($ids: [ID!]!, $since: DateTimeOrDuration!, $after: String) {{
  page: comments(first: 50, after: $after, filter: {{
    issue: {{id: {{in: $ids}}}}, createdAt: {{gt: $since}}
  }}) {{ nodes {{ id issueId }} {_MORE} }} }}"""

COMMENT = """mutation Comment($id: String!, $issue: String!, $body: String!) {
  result: commentCreate(input: {id: $id, issueId: $issue, body: $body}) { success } }"""

MOVE = """mutation Move($id: String!, $state: String!) {
  result: issueUpdate(id: $id, input: {stateId: $state}) { success } }"""
