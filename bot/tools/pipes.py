"""Making a failure behind a pipe the exit status of its command line.

Bash's `pipefail` alone would also fail `yes | head`, whose writer is cut off, and `grep x | head`
when nothing matches. It would then skip whatever follows `&&`. So it is used only where neither
can happen. Any other line runs as typed, and its last pipeline is judged when it exits.
"""

import re
import shlex
from functools import cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

READS_EVERYTHING = re.compile(r"(tail|tee|cat|sort|uniq|wc|tr|cut)(\s|$)")
ANSWERS_NO_WITH_1 = re.compile(
    r"(\w+=\S* +)*(xargs( +-\S+)* +|git +)?(\S*/)?([efzp]?grep|rg|ag|diff|cmp)(\s|$)"
)
CUT_OFF = 141  # killed by SIGPIPE

# `excused` lists, as LENGTH:INDEX, the stages whose status 1 only means "no match" or "differs".
ON_EXIT = (
    'set -- "$?" "${{PIPESTATUS[@]}}"; status=$1; shift; index=0; '
    'if [ "$status" = 0 ] && [ "${{!#}}" = 0 ]; then for stage in "$@"; do '
    'case "$stage@$#:$index" in 0@*|{cut_off}@*{excused}) ;; *) status=$stage;; esac; '
    'index=$((index + 1)); done; fi; exit "$status"'
)


def reporting_failures(command: str) -> str:
    """Return a bash line that runs `command`, and fails if a stage of its pipeline does."""
    pipelines = _pipelines(command) if "|" in command else []
    if not pipelines:
        return command
    excused = {
        f"|1@{len(stages)}:{index}"
        for stages in pipelines
        for index, stage in enumerate(stages[:-1])
        if ANSWERS_NO_WITH_1.match(stage)
    }
    readers = [stage for stages in pipelines for stage in stages[1:]]
    if not excused and all(map(READS_EVERYTHING.match, readers)):
        return f"set -o pipefail; {command}"
    on_exit = ON_EXIT.format(cut_off=CUT_OFF, excused="".join(sorted(excused)))
    return f"trap {shlex.quote(on_exit)} EXIT; {command}"


def _pipelines(command: str) -> list[list[str]]:
    """Return the text of each stage of each pipeline in a command line."""
    found = []
    pending = [_parser().parse(command.encode()).root_node]
    while pending:
        node = pending.pop()
        pending += node.named_children
        if node.type == "pipeline":
            # After a here-document's marker, the parser begins the pipeline at its first bar.
            first = [""] if node.children[0].type in ("|", "|&") else []
            found.append(first + _stages(node))
    return found


def _stages(pipeline: Node) -> list[str]:
    """Flatten a pipeline. The parser takes all of `a && b | c 2>&1` for one redirected stage."""
    stages = []
    pending = [pipeline]
    while pending:
        node = pending.pop()
        if node.type == "pipeline":
            pending += reversed(node.named_children)
        elif node.type == "redirected_statement":
            pending += node.named_children[:1]
        elif node.type == "list":
            pending += node.named_children[-1:]
        elif node.type != "comment":
            stages.append((node.text or b"").decode(errors="replace"))
    return stages


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))
