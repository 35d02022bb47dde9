"""The time that the quality measures take, beside ETDQualitizer."""

import ETDQualitizer as etdq

from benchmarks.common import Row, median_times, report
from benchmarks.quality_accuracy import SPAN_S, as_rows, ours, spans_of, theirs, validations
from streamgaze.config import make_config
from streamgaze.quality.stage import QualityStage


def main():
    spans, stage = spans_of(validations()), QualityStage(make_config())
    rows = [as_rows(span) for span in spans]
    jobs = {"ours": lambda: [ours(stage, one) for one in rows], "theirs": lambda: [theirs(span) for span in spans]}
    mine, peer = (1e6 * taken / len(spans) for taken in median_times(jobs).values())
    what = "RMS-S2S, SD, BCEA, loss and rate, a target"
    row = Row(what, f"{mine:.0f} \u00b5s", f"ETDQualitizer {peer:.0f} \u00b5s", "2x", 2 * mine <= peer)
    method = f"{SPAN_S} s at each of {len(spans)} targets in the example data of ETDQualitizer {etdq.__version__}."
    report("quality", "Live quality", method, [row])


if __name__ == "__main__":
    main()
