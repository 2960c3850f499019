"""Making a failure behind a pipe the exit status of its command line.

Bash's `pipefail` alone would also fail `yes | head`, whose writer is cut off, and `grep x | head`
when nothing matches. It would then skip whatever follows `&&`. So it is used only where neither
can happen. Elsewhere a pipeline is judged at the `&&` that follows it, or when the line exits.
"""

import re
import shlex
from collections.abc import Iterator

from tree_sitter import Node

from bot.tools import bash_tree

READS_EVERYTHING = re.compile(r"(tail|tee|cat|sort|uniq|wc|tr|cut)(\s|$)")
ANSWERS_NO_WITH_1 = re.compile(
    r"(\w+=\S* +)*(xargs( +-\S+)* +|git +)?(\S*/)?([efzp]?grep|rg|ag|diff|cmp)(\s|$)"
)
ONLY_ASKS = re.compile(r"(\S*/)?([ef]?grep|rg)\s(.*\s)?(-[a-zA-Z]*q|--quiet)")
CUT_OFF = 141  # killed by SIGPIPE

# `excused` lists, as LENGTH:INDEX, the stages whose status 1 only means "no match" or "differs".
ON_EXIT = (
    'set -- "$?" "${{PIPESTATUS[@]}}"; status=$1; shift; index=0; '
    'if [ "$status" = 0 ] && [ "${{!#}}" = 0 ]; then for stage in "$@"; do '
    'case "$stage@$#:$index" in 0@*|{cut_off}@*{excused}) ;; *) status=$stage;; esac; '
    'index=$((index + 1)); done; fi; exit "$status"'
)
# The same judgement before `&&`. The last argument is `$_`, which the next command may use.
JUDGE = (
    '_pipe_status() {{ set -- "${{@:1:$#-1}}"; local stage status=0 index=0; '
    'if [ "${{!#}}" = 0 ]; then for stage in "$@"; do '
    'case "$stage@$#:$index" in 0@*|{cut_off}@*{excused}) ;; *) status=$stage;; esac; '
    'index=$((index + 1)); done; fi; return "$status"; }}'
)
CALL_JUDGE = b'&& _pipe_status "${PIPESTATUS[@]}" "$_" '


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
    values = {"cut_off": CUT_OFF, "excused": "".join(sorted(excused))}
    trap = f"trap {shlex.quote(ON_EXIT.format(**values))} EXIT"
    judged = _judged_before_and(command)
    if judged == command:
        return f"{trap}; {command}"
    return f"{trap}; {JUDGE.format(**values)}; {judged}"


def _judged_before_and(command: str) -> str:
    """Insert a call of the judge before the first `&&` after each pipeline."""
    source = command.encode()
    root = bash_tree.outline(command)
    if root.has_error or "PIPESTATUS" in command:
        return command
    places, last_bar = [], None
    for node, within in _in_order(root):
        if node.type in ("|", "|&") and within == "pipeline":
            last_bar = node
        elif node.type == "&&" and within == "list" and last_bar:
            last_stage = source[last_bar.end_byte : node.start_byte].decode().lstrip()
            # In `make | grep -q warning && ...`, the match is the condition.
            if not ONLY_ASKS.match(last_stage.partition("&&")[0]):
                places.append(node.start_byte)
            last_bar = None
    for place in reversed(places):
        source = source[:place] + CALL_JUDGE + source[place:]
    return source.decode()


def _in_order(root: Node) -> Iterator[tuple[Node, str]]:
    """Yield the nodes as they are written, each with its parent's type.

    Functions are left out, since another shell may run them.
    """
    pending = [(root, "")]
    while pending:
        node, within = pending.pop()
        yield node, within
        if node.type != "function_definition":
            pending += [(child, node.type) for child in reversed(node.children)]


def _pipelines(command: str) -> list[list[str]]:
    """Return the text of each stage of each pipeline in a command line."""
    found = []
    flattened: set[int] = set()
    pending = [bash_tree.outline(command)]
    while pending:
        node = pending.pop()
        pending += node.named_children
        if node.type == "pipeline" and node.id not in flattened:
            # After a here-document's marker, the parser begins the pipeline at its first bar.
            first = [""] if node.children[0].type in ("|", "|&") else []
            found.append(first + _stages(node, flattened))
    return found


def _stages(pipeline: Node, flattened: set[int]) -> list[str]:
    """Flatten a pipeline, and add the ids of the pipelines in it to `flattened`.

    The parser takes all of `a && b | c 2>&1` for one redirected stage.
    """
    stages = []
    pending = [pipeline]
    while pending:
        node = pending.pop()
        if node.type == "pipeline":
            flattened.add(node.id)
            pending += reversed(node.named_children)
        elif node.type == "redirected_statement":
            pending += node.named_children[:1]
        elif node.type == "list":
            pending += node.named_children[-1:]
        elif node.type != "comment":
            stages.append((node.text or b"").decode(errors="replace"))
    return stages
