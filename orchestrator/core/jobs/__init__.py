"""The one way to run background work.

A job's state is in a database row, and an action only writes that row. The worker's `dispatcher`
asks each kind of job which rows are due, and puts their ids on a Huey queue. The Huey task claims
the row and hands it to a supervised thread. `base` has the classes that each kind extends, and
`hosting/jobs.py` lists the kinds.
"""
