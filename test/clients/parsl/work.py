import parsl
from parsl.executors import HighThroughputExecutor
from parsl.launchers import SrunLauncher
from parsl.providers import SlurmProvider


@parsl.python_app(executors=["good"])
def square(n):
    import os

    return n * n, os.environ["SLURM_JOB_ID"]


@parsl.bash_app(executors=["good"])
def broken():
    return "exit 3"


@parsl.python_app(executors=["bad"])
def unreachable():
    return 0


def executor(label, **more):
    provider = SlurmProvider(partition="debug", max_blocks=1, launcher=SrunLauncher(), **more)
    return HighThroughputExecutor(label=label, address="127.0.0.1", max_workers_per_node=1, provider=provider)


if __name__ == "__main__":
    executors = [executor("good", nodes_per_block=2), executor("bad", worker_init="exit 7")]
    with parsl.load(parsl.Config(executors=executors, strategy_period=1)):
        lost = unreachable()
        results = [future.result() for future in [square(n) for n in range(10)]]
        print("said sum", sum(value for value, _ in results))
        print("said job", *{job for _, job in results})
        print("said failure", broken().exception().exitcode)
        print("said block", type(lost.exception()).__name__)
