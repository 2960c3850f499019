"""The result of isolated work: checking it, offering it, and taking it back for changes.

`agent/isolation.py` hands work in. `checking` commits it and runs the tests, `reviewing` asks an
evaluator, and `verdicts` sends it back or ends it, with the post that `team/result_messages.py`
words. `revising` gives an offered result back to its persona, and `leftovers` settles the branches
of work that ended early. `growth` stops work whose copy takes too much of the disk.
"""

from functools import partial

from bot.agent import isolation
from bot.agent.runtime import Runtime
from bot.store.kinds import BranchCheckState, BranchRepairState, BranchReviewState
from bot.work.results import checking, growth, leftovers, reviewing, revising, verdicts


def equip(rt: Runtime) -> None:
    rt.add_tools(checking.CheckBranch(rt))
    rt.kinds[BranchCheckState] = checking.kind(rt)
    rt.kinds[BranchReviewState] = reviewing.kind(rt)
    rt.kinds[BranchRepairState] = verdicts.repair_kind(rt)
    rt.parts["Your copy of the project"] = isolation.prompt_section
    rt.ticks.append(growth.GrowthGuard(rt).tick)
    rt.ticks.append(partial(leftovers.tick, rt))
    rt.branches.send_back = partial(revising.resolve, rt)
    rt.branches.changed.append(partial(revising.note_on_board, rt))
