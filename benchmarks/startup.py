"""How soon the demo is ready, what it costs idle, and how fast it seeds: python -m benchmarks.startup"""

import tempfile
import time

from benchmarks.rig import cpu_seconds, spread
from tests.support.processes import Deployment

IDLE_SECONDS = 60


def timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def main():
    with tempfile.TemporaryDirectory() as directory, Deployment(directory) as deployment:
        starts = []
        for _ in range(6):
            demo, seconds = timed(lambda: deployment.web("demo"))
            starts.append(seconds)
            demo.terminate()
            demo.wait()
        print(f"The first start takes {starts[0]:.1f} s, and later ones {spread(starts[1:], 's', 1)}")

        demo = deployment.web("demo")
        time.sleep(5)
        before = cpu_seconds(demo)
        time.sleep(IDLE_SECONDS)
        print(f"Idle, it uses {(cpu_seconds(demo) - before) / IDLE_SECONDS:.1%} of a core")
        seconds = timed(lambda: deployment.run("seed_demo", "--orders", 100_000))[1]
        print(f"Seeding 100,000 orders on SQLite takes {seconds:.0f} s")


if __name__ == "__main__":
    main()
