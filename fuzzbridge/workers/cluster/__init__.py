"""Slices on a Dask cluster.

supervisor (remote) <-> gateway <-> Dask's queues <-> task <-> agent <-> forked worker

Dask runs threads, and the supervisor and the agent fork, so each pair is two processes.
"""
