"""Judging shell lines. What runs is rebuilt from the words that were checked."""

from bot.gate.whitelist.deletions import deletion_hash, deletions
from bot.gate.whitelist.examples import check_examples
from bot.gate.whitelist.grants import granted, offers
from bot.gate.whitelist.judgement import Judgement, judge
from bot.gate.whitelist.proposals import (
    PastDecision,
    RuleProposal,
    Suggestion,
    add_rule,
    propose,
    propose_tool,
    suggest,
)

__all__ = [
    "Judgement",
    "PastDecision",
    "RuleProposal",
    "Suggestion",
    "add_rule",
    "check_examples",
    "deletion_hash",
    "deletions",
    "granted",
    "judge",
    "offers",
    "propose",
    "propose_tool",
    "suggest",
]
