"""Every speed figure beside its peer, with accuracy. It takes about a quarter of an hour."""

import subprocess
import sys

BENCHMARKS = (
    "segmentation",
    "beside_release",
    "calls",
    "solvers",
    "graphs --sizes 1000 10000",
    "stages",
    "sizes",
    "batch",
    "scoring --peer-photos 2 --peer-thresholds 3",
    "extraction --only speed",
    "objects",
    "matting",
    "tracking",
    "science",
)

if __name__ == "__main__":
    for name in BENCHMARKS:
        print(f"\n## bench.{name}", flush=True)
        subprocess.run([sys.executable, "-m", *f"bench.{name}".split()], check=True)
