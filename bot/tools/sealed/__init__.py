"""Sealed work: a sandbox that lasts for a task, in which any command may run.

`policy` says what is inside, and `bubblewrap` and `seatbelt` render that. `sandboxes` keeps one
`sandbox` for each task, with `runner` inside it. `selftest` proves that the boundary holds.
"""
