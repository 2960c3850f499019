"""Copies of a project for isolated work, and the git behind them.

`repository` is Retinue's own bare repository for a project, where every commit and merge is made.
`folders` builds and removes the copies, and `checkout` is all that touches the owner's repository.
Git never runs on a copy's own `.git`, which is there only for the work to read.
"""
