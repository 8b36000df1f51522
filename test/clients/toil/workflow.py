"""workflow.py STORE total|broken|endless [TOIL-OPTION...]"""
import sys
import time

from toil.common import Toil
from toil.job import Job

SMALL = {"cores": 1, "memory": "400Mi", "disk": "1M"}


def square(n):
    return n * n


def total(job):
    parts = [job.addChildFn(square, n, **SMALL).rv() for n in (3, 4)]
    return job.addFollowOnFn(add, parts, **SMALL).rv()


def add(parts):
    return sum(parts)


def broken(job):
    raise RuntimeError("broken on purpose")


def endless(job):
    time.sleep(3600)


if __name__ == "__main__":
    parser = Job.Runner.getDefaultArgumentParser()
    parser.add_argument("first")
    options = parser.parse_args()
    with Toil(options) as toil:
        first = Job.wrapJobFn(globals()[options.first], **SMALL)
        print("result", toil.start(first), file=sys.stderr)
