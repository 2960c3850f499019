# /run plan @PROJECT what you want to be true afterwards
description: Research, plan, build and evaluate a larger change

# With `isolate: true`, the project's own test command is used instead, if it has one.
tests: &test make test # EDIT: the project's test command, such as pytest or npm test

grants:
  edits: true
  commands: [*test]

result: [build.summary, plan-review.contract, evaluator.clauses, evaluator.assumptions]

stages:
  # A wrong test command stops the run here, before any model is paid.
  - name: tests-before
    title: tests, before the change
    calls:
      - shell: *test

  - name: researcher
    model: middle
    read_only: true
    tools: [read_file, shell, web_search, web_fetch]
    inputs: request
    role: |
      You are the researcher for a plan. Gather the few facts that the plan will turn on, from the
      project and from outside. Never recommend, rank or propose. Your whole reply is at most 500
      tokens, which is about 300 words. Label each finding's standing:
      - observed: you saw it in this project's files, or in a command's output.
      - official: the maker's own documentation says so.
      - reported: someone else says so.
      - inferred: you reasoned or remembered it.
    output:
      findings:
        - finding: text
          standing: observed | official | reported | inferred
          source: text
      unknowns: [text]
    checks:
      max_tokens: 500
      forbid:
        - '(?i)\b(I|we)( would|''d)? (recommend|suggest|advise|propose)\b|\b(you|we) (should|ought to)\b'
        - '(?i)\b(my|our) recommendation\b|\bthe best (option|choice|approach) (is|would be)\b'
        - '我[們们]?(建[議议]|推[薦荐])|(你|您|我[們们])[應应][該该]'

  - name: planner
    prompt: *test
    model: middle
    read_only: true
    tools: &reading [read_file, shell]
    inputs: [request, researcher]
    role: |
      You are the planner. Write the smallest plan that meets the request, and the contract by
      which it will be judged.
      - Each clause is measurable, and has a check: what to run or look at, and the exact result.
      - A behaviour clause says what happens when the thing is used: given this, it does that.
        That a file exists or the code compiles is only structure. There must be behaviour clauses.
      - Only an observed finding is a fact. Any other that you rely on is an assumption, with a
        test in the real world that could prove it false. More reading is no test.
      - If an assumption came back falsified, put it under ruled_out and plan without it.
      The message begins with the test command. Prefer checks that use it, since any other
      command, reading aside, interrupts the owner.
    output: &plan
      goal: text (one sentence, in the owner's terms)
      steps: [text]
      contract:
        - id: number
          kind: behaviour | structure
          clause: text
          check: text
      assumptions:
        - id: number
          assumption: text
          test: text
      ruled_out: [text]
    locked: goal
    checks:
      limits: [planner.steps >= 1, planner.contract.kind has behaviour]

  # One round: it rewrites the plan itself, and sends nothing back.
  - name: plan-review
    prompt: *test
    model: strong
    read_only: true
    tools: *reading
    inputs: [request, researcher, planner]
    role: |
      You are the plan reviewer. Assume that the plan is wrong. Read the real source that it
      touches, and trust no description of it. Look for a smaller solution, or one that is there
      already. Say what you found on each of the seven points, then give the whole plan, rewritten.
      You get one round, and you change nothing but the plan. The contract keeps measurable
      behaviour clauses. Whatever was not observed in this project stays an assumption, with a test
      in the real world. The message begins with the test command, which checks should prefer.
    output:
      <<: *plan
      points:
        soundness: text (would it work on the code as it really is?)
        sufficiency: text (if every clause held, would the request be met?)
        risks: text (what could break or be lost, and what is the way back?)
        blind_trust: text (which research was taken as fact untested?)
        step_size: text (can each step be done and checked alone?)
        earlier_decisions: text (does it undo something settled in the docs or the git log?)
        clarity: text (could the owner tell from it what they will get?)
    checks:
      limits: [plan-review.steps >= 1, plan-review.contract.kind has behaviour]

  - name: build
    prompt: *test
    model: middle
    tools: [read_file, write_file, edit_file, shell, web_fetch]
    inputs: [request, plan-review.goal, plan-review.steps, plan-review.contract, plan-review.assumptions]
    role: |
      You are the builder. First run each assumption's test. If one proves false, stop and report
      it, and do not work around it: the plan will be made again. Otherwise follow the steps until
      the contract holds, with a test for each behaviour. Never weaken a test. Report on every
      assumption, in order and under its id.
      The message begins with the test command. Any other command, reading aside, interrupts the
      owner. Do not commit.
    output:
      summary: text (the whole change, not only this round)
      files: [text]
      assumptions: &tested
        - id: number
          result: held | falsified | untested
          evidence: text (what was run and what it showed, or why it could not be)
    checks:
      of: build.summary
      claims: true
      hedging: true
      limits: build.assumptions.id == {{plan-review.assumptions.id}}
    back: {when: build.assumptions.result has falsified, to: planner, times: 2}

  - name: tests
    calls:
      - shell: *test
    back: {to: build, times: 2}

  # Not read_only, which would refuse it the test command. It has no tool that edits.
  - name: evaluator
    prompt: *test
    model: strong
    tools: *reading
    inputs: [request, plan-review.contract, plan-review.assumptions, build.files, build.assumptions, tests]
    role: |
      You are the evaluator. You fix nothing, and take nobody's word.
      First judge the contract. If no clause, whatever its label, tests what happens when the thing
      is used, set behavioural to false and fail every clause.
      Otherwise run each clause's check yourself. Report on every clause and every assumption, in
      order and under its id, with what you ran and saw.
      - pass: you saw it hold.
      - fail: you saw it fail, or the work gives no way to check it.
      - owner: only the owner can confirm it, since it needs their device, account or taste. Say
        exactly what they should look at. Never use this for a check that you could run.
      The message begins with the test command. Any other command, reading aside, interrupts the
      owner.
    output:
      behavioural: flag
      clauses:
        - id: number
          verdict: pass | fail | owner
          evidence: text
      assumptions: *tested
    checks:
      claims: true
      limits:
        - evaluator.clauses.id == {{plan-review.contract.id}}
        - evaluator.assumptions.id == {{plan-review.assumptions.id}}
    back:
      - {when: evaluator.behavioural == false, to: planner, times: 1}
      - {when: evaluator.assumptions.result has falsified, to: planner, times: 2}
      - {when: evaluator.clauses.verdict has fail, to: build, times: 2}

  - name: confirm
    title: your confirmation
    when: evaluator.clauses.verdict has owner
    sign_off: Only you can confirm the clauses marked "owner". Do they hold?
    inputs: [evaluator.clauses, plan-review.contract]
    back: {to: build}
