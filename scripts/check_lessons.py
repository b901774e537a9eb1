"""Run lessons on fresh sets of seeds, and hold each of their claims against what happens.

python -m scripts.check_lessons                      # every lesson but the long versions, twice
python -m scripts.check_lessons 09-markov my.yaml    # by id, or a file of your own
"""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

from qscope.service.lessons import SUFFIXES
from tests.support.server import Json, Server

STANDINGS = {True: "as expected", False: "NOT AS EXPECTED", None: "open"}


def run_lesson(server: Server, lesson: Json, seeds: list[int]) -> bool:
    began = time.monotonic()
    experiment = server.post(f"/lessons/{lesson['id']}/experiments", {"seeds": seeds})
    while not (verdict := server.get(f"/experiments/{experiment['id']}/verdict"))["settled"]:
        time.sleep(2)
    print(f"{lesson['id']}, seeds {seeds[0]} to {seeds[-1]}: {time.monotonic() - began:.0f} s")
    for finding in verdict["findings"]:
        means = " against ".join(f"{side['mean']:.3g}" for side in finding["sides"] if side["values"])
        print(f"  {STANDINGS[finding['as_expected']]}: {finding['claim']['question']} ({means})")
        print("    " + " ".join([finding["text"], *finding["notes"]]), flush=True)
    return all(
        each["as_expected"] is not False and each["outcome"] != "too_few" for each in verdict["findings"]
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("lessons", nargs="*")
    parser.add_argument("--sets", type=int, default=2, help="how many sets of seeds")
    parser.add_argument("--first-seed", type=int, default=0, help="the sets follow on from this one")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a folder to keep the runs in")
    options = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(options.keep or Path(scratch), cores=options.cores) as server,
    ):
        (server.data_dir / "lessons").mkdir(exist_ok=True)
        for name in options.lessons:
            if name.lower().endswith(SUFFIXES):
                shutil.copy(name, server.data_dir / "lessons")
        named = [server.get(f"/lessons/{Path(name).stem}") for name in options.lessons]
        results = []
        for lesson in named or [each for each in server.items("/lessons") if not each["long_version_of"]]:
            count = lesson["runs"] // len(lesson["variants"])
            for first in range(options.first_seed, options.first_seed + options.sets * count, count):
                results.append(run_lesson(server, lesson, list(range(first, first + count))))
    print(f"{sum(results)} of {len(results)} went as their text says.")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
