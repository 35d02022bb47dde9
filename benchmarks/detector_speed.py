"""How fast `auto` runs, over whole recordings beside REMoDNaV and a sample at a time beside `ivt`."""

import importlib.util
from collections.abc import Callable

import streamgaze as sg
from benchmarks.common import Row, median_times, report
from benchmarks.detector_accuracy import GAZE, Coded, detect, read


def _one_at_a_time(recording: Coded, method: str) -> Callable[[], object]:
    samples = list(zip(recording.t.tolist(), recording.x.tolist(), recording.y.tolist(), strict=True))

    def run() -> None:
        push = sg.Pipeline({"detector": {"method": method}, "stages": []}).push
        for t, x, y in samples:
            push(t, x, y)

    return run


def main() -> None:
    rows = []
    for name in ("lund2013/UH27_video_TrafikEhuset", "lookatpoint/S4"):
        recording = read(GAZE / f"{name}.csv.gz")
        count = len(recording.t)
        jobs = {"whole": lambda recording=recording: detect(recording, "auto")}
        jobs |= {method: _one_at_a_time(recording, method) for method in ("auto", "ivt")}
        if importlib.util.find_spec("remodnav"):
            jobs["peer"] = lambda recording=recording: detect(recording, "remodnav")
        taken = median_times(jobs, repeats=3)
        row = Row(f"{name}, whole", f"{count / taken['whole'] / 1e3:,.0f} k samples/s", "REMoDNaV is not installed")
        if "peer" in taken:
            ratio = taken["peer"] / taken["whole"]
            row.peer = f"REMoDNaV {count / taken['peer'] / 1e3:,.0f} k ({ratio:.0f}x)"
            row.goal, row.met = "at least 5x", ratio >= 5
        each = {method: f"{taken[method] / count * 1e6:.1f} us" for method in ("auto", "ivt")}
        rows += [row, Row(f"{name}, a sample at a time", each["auto"], f"ivt {each['ivt']}")]
    method = "`Pipeline.push` with the detector alone, events included; medians of three interleaved runs."
    report("detector_speed", "Speed of the default detector", method, rows)


if __name__ == "__main__":
    main()
