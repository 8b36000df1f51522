import os
import time
from pathlib import Path

import submitit


def await_file(name):
    while not Path(name).exists():
        time.sleep(0.05)


def rank():
    env = submitit.JobEnvironment()
    return env.global_rank, env.hostnames[env.node]


def endless():
    Path("started").touch()
    time.sleep(3600)


class Counter(submitit.helpers.Checkpointable):
    """Ends only in a second start, and only if its state was carried over."""

    def __init__(self):
        self.starts = 0

    def __call__(self):
        self.starts += 1
        if self.starts == 1:
            time.sleep(3600)
        return self.starts, int(os.environ["SLURM_RESTART_COUNT"])


def executor(**more):
    made = submitit.AutoExecutor(folder="logs/%j", cluster="slurm")
    made.update_parameters(**{"timeout_min": 10, "mem_gb": 1, **more})
    return made


def failure(job):
    try:
        return job.result()
    except submitit.core.utils.FailedJobError as error:
        return str(error).strip()


# The signal comes 90 s before the limit, so 30 s into this job.
counter = executor(timeout_min=2).submit(Counter())

squares = executor(slurm_array_parallelism=2).map_array(pow, [3, 4, 12], [2, 2, 2])
print("said array", sum(job.result() for job in squares), squares[2].job_id.split("_")[1])

ranks = executor(nodes=2, tasks_per_node=2).submit(rank).results()
print("said ranks", [r for r, _ in ranks], len({host for _, host in ranks}))

broken = executor().submit(int, "broken")
print("said failure", "ValueError" in failure(broken))

doomed = executor().submit(endless)
await_file("started")
doomed.cancel()
while not doomed.done(force_check=True):
    time.sleep(0.2)
print("said cancel", doomed.state.split()[0])

print("said checkpoint", *counter.result(), counter.job_id)
