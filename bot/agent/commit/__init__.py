"""Keeping the work: one card commits a task's changes, and pushes them.

`repository` runs git safely, `proposal` works out the commit, `last_test` finds the evidence for
the card, and `tool` is what a persona calls.
"""
