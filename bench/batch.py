"""`figureground segment` on 100 photos, start-up and files included, against 100 warm calls."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import figureground as fg
from bench.timing import best_time, data_folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=100)
    parser.add_argument("--cues", default="learned", choices=["learned", "classic"])
    arguments = parser.parse_args()
    photos = sorted((data_folder() / "bsds500/images/val").glob("*.jpg"))[: arguments.photos]

    def call_for_each() -> None:
        for photo in photos:
            fg.segment(photo, cues=arguments.cues)

    fg.segment(photos[0], cues=arguments.cues)
    warm, _ = best_time(call_for_each, 1)

    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "figureground", "segment", *photos, "-o", folder]
        command += ["--cues", arguments.cues, "--json"]
        batch, report = best_time(lambda: json.loads(subprocess.check_output(command)), 1)
        rerun, again = best_time(lambda: json.loads(subprocess.check_output(command)), 1)
        megabytes = sum(p.stat().st_size for p in Path(folder).rglob("*.*")) / 1e6
        checked = report["photos"][:5]
        same = sum(
            np.array_equal(
                Image.open(entry["outputs"]["labels"]),
                fg.segment(entry["input"], cues=arguments.cues).regions().labels,
            )
            for entry in checked
        )

    print(f"{len(photos)} warm calls  {warm:7.2f} s")
    print(
        f"the command    {batch:7.2f} s  {batch / warm:.2f}x the calls, {megabytes:.0f} MB written"
    )
    print(f"a rerun        {rerun:7.2f} s  {again['skipped']} skipped")
    print(f"labels equal to the call's on {same} of {len(checked)} photos checked")


if __name__ == "__main__":
    main()
