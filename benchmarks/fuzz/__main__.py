"""Fuzzes parsers: `python -m benchmarks.fuzz [TARGET...] [--seconds 600] [--seed 0]`.

Each target prints one JSON object. To repeat a fault, give its target, its seed and `--seconds 0`.
"""

import argparse
import json
import sys

from benchmarks.fuzz import chat, home, memory, models, pipelines, sandbox, team, versions
from benchmarks.fuzz.harness import fuzz

TARGETS = {
    check.__name__: check
    for module in (pipelines, models, home, sandbox, versions, memory, chat, team)
    for check in module.TARGETS
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"by default all: {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=float, default=600, help="for each target")
    parser.add_argument("--seed", type=int, default=0, help="of the first case")
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - TARGETS.keys():
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    faults = 0
    for name in arguments.targets or TARGETS:
        report = fuzz(TARGETS[name], arguments.seconds, arguments.seed)
        print(json.dumps({"target": name, **report}), flush=True)
        faults += report["faults"]
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
