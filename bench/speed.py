"""Every speed figure beside its peer, with accuracy. It takes about a quarter of an hour."""

import subprocess
import sys

BENCHMARKS = (
    "segmentation",
    "solvers",
    "graphs",
    "stages",
    "sizes",
    "batch",
    "scoring",
    "extraction",
)

if __name__ == "__main__":
    for name in BENCHMARKS:
        print(f"\n## bench.{name}", flush=True)
        subprocess.run([sys.executable, "-m", f"bench.{name}"], check=True)
