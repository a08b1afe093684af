"""Holds other people's code to what is its own, by the operating system's means.

A `Policy` says what a command may read and write. `defaults` has the part that is the same for
every worktree, and `worktrees/confinement.py` adds the rest. `launching` starts a command under a
policy, with `bubblewrap` on Linux and `seatbelt` on macOS. `probe` proves that this works here.
"""
