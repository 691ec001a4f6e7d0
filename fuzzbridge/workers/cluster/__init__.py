"""Workers on a Dask cluster.

coordinator (remote) <-> Dask's queues <-> task <-> worker
"""
