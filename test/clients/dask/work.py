import os
import subprocess
import time

from dask_jobqueue import SLURMCluster
from distributed import Client


def queue():
    return subprocess.check_output(["squeue", "-h", "-o", "%i"], text=True).split()


def await_true(condition):
    while not condition():
        time.sleep(0.1)


def job_id():
    return os.environ["SLURM_JOB_ID"]


if __name__ == "__main__":
    with SLURMCluster(
        cores=1,
        memory="500MB",
        queue="debug",
        walltime="00:10:00",
        log_directory="logs",
        nanny=False,
        scheduler_options={"host": "127.0.0.1", "dashboard_address": None},
    ) as cluster, Client(cluster) as client:
        cluster.scale(jobs=3)
        client.wait_for_workers(3)
        print("said up", len(queue()), sorted(client.run(job_id).values()) == sorted(queue()))
        print("said sum", client.submit(sum, client.map(pow, range(100), [2] * 100)).result())
        print("said failure", type(client.submit(int, "broken").exception()).__name__)

        cluster.scale(jobs=2)
        await_true(lambda: len(queue()) <= 2 and len(client.nthreads()) <= 2)
        print("said down", len(queue()))

        subprocess.check_call(["scancel", "--signal=KILL", queue()[0]])
        await_true(lambda: len(client.nthreads()) == 1)
        print("said loss", client.submit(pow, 5, 3).result())
