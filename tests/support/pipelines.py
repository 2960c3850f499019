"""Writing pipelines into a test's home, and scripting their stages.

A stage's role is its cue: `team.model.on_job("You write", "A draft")`.
"""

import json

from bot.store.kinds import RunState


def write(team, *stages, name="flow", **keys):
    team.write(f"pipelines/{name}.yaml", json.dumps({"stages": stages} | keys, ensure_ascii=False))


def role(name, *inputs, **keys):
    """A stage whose cue is `cue(name)`."""
    return {"name": name, "role": cue(name), "inputs": inputs} | keys


def cue(name):
    return f"Act as the {name}."


def script(team, **replies):
    """Each stage's reply, or a list of them. A dictionary is sent as JSON."""
    for name, given in replies.items():
        steps = given if isinstance(given, list) else [given]
        team.model.on_job(cue(name), *(json.dumps(s) if isinstance(s, dict) else s for s in steps))


def scores(**items):
    """A reviewer's reply."""
    return {"scores": {k: {"score": v, "reason": f"{k} gets {v}"} for k, v in items.items()}}


def prompts(team, name):
    """The requests that a `role` stage has made."""
    return [prompt for prompt in team.model.prompts if cue(name) in prompt.text]


def all_runs(team):
    return team.run(lambda app: app.rt.journal.read.conversations.since(RunState.kind, 0))


def ended(team, nth=1):
    """Waits for the nth run to be over and its folder complete, and gives its row."""

    def over():
        return [run for run in all_runs(team)[nth - 1 : nth] if run.state.spend]

    return team.wait(over, f"the end of run {nth}")[0]


def record(team, run):
    """The text of each file in a run's folder, by its path there."""
    [folder] = team.home.glob(f"runs/*-{run.id}")
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text("utf-8") for path in files}


def begin(team, *stages, typed="/run flow about otters", **keys):
    """Writes the pipeline `flow`, starts a team with ops, and gives the chat that ran it."""
    write(team, *stages, **keys)
    ops = team.hire("ops")
    team.start()
    ops.say(typed)
    return ops
