# /run code @PROJECT what to build or fix
description: Design, write, test and review a code change

# With `isolate: true`, the project's own test command is used instead, if it has one.
tests: &test make test # EDIT: the project's test command, such as pytest or npm test

grants:
  edits: true
  commands: [*test]

result: [fill.summary, fill.files, skeleton.unknowns, ruling.rulings]

stages:
  # A wrong test command stops the run here, before any model is paid.
  - name: tests-before
    title: tests, before the change
    calls:
      - shell: *test

  - name: skeleton
    title: design and tests
    prompt: *test
    model: strong
    tools: &editing [read_file, write_file, edit_file, shell]
    inputs: request
    role: |
      You are the architect. Read the project, then write into it the skeleton of the smallest
      change that meets the request: files, signatures, types, and in each empty body a TODO that
      says what it must do, edge cases included. Follow the project's conventions.
      Write the change's tests in full, in one file, so that they fail until the bodies are right.
      A weaker model will fill in the bodies and may not touch that file, so leave it no design
      decision. Where the request is silent, choose, and list the choice under unknowns.
      If this comes back over a checksum, the implementer changed your tests: put them right.
      The message begins with the test command. Any other command, reading aside, interrupts the
      owner. Do not commit.
    output:
      design: text
      todo: [text (a file and function with what goes in it)]
      test_file: text (its path within the workspace)
      unknowns: [text]
    checks: {limits: skeleton.todo >= 1}

  - name: seal
    title: fingerprint of the tests
    calls: &checksum
      - shell: sha256sum -- {{skeleton.test_file}}
    back: {to: skeleton, times: 1}

  - name: fill
    title: code
    prompt: *test
    model: cheap
    tools: *editing
    inputs: [request, skeleton]
    role: |
      You are the implementer. Fill in every TODO of the skeleton, and change nothing else. Keep
      its signatures. Never edit a test, or special-case a test's values: if one looks wrong, say
      so in your summary. Report what you did and what really happened.
      The message begins with the test command. Any other command, reading aside, interrupts the
      owner. Do not commit.
    output:
      summary: text (the whole change, not only this round)
      files: [text]
    checks: {of: fill.summary, claims: true, hedging: true}

  # The implementer does not control the tests that judge it.
  - name: tests-unchanged
    title: tests left unchanged
    calls: *checksum
    checks: {limits: "tests-unchanged.text == {{seal.text}}"}
    back: {to: skeleton, times: 1}

  - name: tests
    calls:
      - shell: *test
    back: {to: fill, times: 3}

  - name: review
    model: middle
    read_only: true
    tools: &reading [read_file, shell]
    inputs: [request, skeleton, fill.files, tests]
    role: |
      You are the code reviewer. Read the changed files and their callers, and `git diff` if there
      is a repository. Report only what affects correctness or acceptance: a wrong result, an
      unhandled case, a security hole, a part of the request left out, a TODO left in, a weakened
      test, code that merely satisfies the tests. Style is no finding, and none is a fine answer.
    output:
      findings:
        - id: number
          where: text (file and line)
          problem: text (the input that goes wrong, and how)

  - name: ruling
    title: ruling on the review
    when: review.findings >= 1
    model: strong
    read_only: true
    tools: *reading
    inputs: [request, skeleton, review]
    role: |
      You are the judge of a code review. Check each finding against the code itself, and rule on
      all of them, in order and under their ids.
      - fix-body: it is real, and can be mended within the skeleton.
      - fix-design: it is real, and the skeleton or the tests must change.
      - dismissed: it is mistaken, or affects neither correctness nor acceptance.
      Whoever mends it sees only your reason, so name the place, the fault and the right behaviour.
    output:
      rulings:
        - id: number
          verdict: fix-body | fix-design | dismissed
          reason: text
    checks: {limits: "ruling.rulings.id == {{review.findings.id}}"}
    back:
      - {when: ruling.rulings.verdict has fix-design, to: [skeleton, fill], times: 1}
      - {when: ruling.rulings.verdict has fix-body, to: fill, times: 2}
