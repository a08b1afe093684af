"""Limits on what other people's text may cost to parse, colour or compare.

A regular expression holds the GIL until it is done, and only a process's main thread can interrupt
one. So such work runs in helper processes (`helpers`), under a timer (`timer`).
"""
