"""Time `vg3d replay` on 15 Hz bags of real 640x480 views, with a query every 10 s, and take its peak memory.

Usage: python test/replay/measure_replay.py DATA FOLDER {images,compressed,clouds} SECONDS [REPLAY OPTIONS]
The bag is written to FOLDER once. Clouds take 74 MB a second.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from bag_kit import OPTICAL, ns, rgbd, transform, write_bag
from scipy.spatial.transform import Rotation

from vg3d_core import Cloud
from vg3d_core.replay.bags.writing import cloud_message, header

RATE_HZ, QUERY_PERIOD_SEC = 15, 10


def messages(data, form, seconds):
    """The circuit of TUM's cabinet, over and over. No two queries in a row get the same view."""
    views = []
    for path in sorted((data / "clouds" / "sequences" / "tum_cabinet").glob("*.npz"))[:19]:
        view = np.load(path)
        cloud = Cloud.from_rgbd(view["depth"], view["rgb"], view["K"])
        readings = [("/points", 0, cloud_message(cloud.xyz, cloud.rgb, OPTICAL, 0))]
        if form != "clouds":
            readings = rgbd(view["depth"] / 1000, view["rgb"], view["K"], 0, form == "compressed")
        views.append((view["pose"], readings))
    for count in range(seconds * RATE_HZ + 1):
        (pose, readings), now = views[count % len(views)], count / RATE_HZ
        yield transform("map", OPTICAL, now, pose[:3, 3], Rotation.from_matrix(pose[:3, :3]).as_quat())
        for topic, _, message in readings:
            message.header = header(OPTICAL, ns(now))
            yield topic, now, message


def main(data, folder, form, seconds, *options):
    bag, queries = Path(folder) / f"{form}_{seconds}s", Path(folder) / f"queries_{seconds}s.csv"
    if not bag.exists():
        write_bag(bag, messages(Path(data), form, int(seconds)))
    times = range(QUERY_PERIOD_SEC, int(seconds) + 1, QUERY_PERIOD_SEC)
    queries.write_text("text,time\n" + "".join(f"the cabinet,{at}\n" for at in times))

    start_sec = time.perf_counter()
    command = [sys.executable, "-m", "vg3d_core", "replay", bag, "--queries", queries, "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        run = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    took_sec, (about,) = time.perf_counter() - start_sec, run["bags"]
    print(
        f"{form} {' '.join(options)}: {seconds} s in {took_sec:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of "
        f"CPU), {usage.ru_maxrss / 1024:.0f} MB, {about['clouds_perceived']} of {about['readings']} perceived"
    )
    print({stage: times["median_ms"] for stage, times in run["latency"]["stages"].items()})


if __name__ == "__main__":
    main(*sys.argv[1:])
