"""The threshold detectors on a tracker whose blinks are only jumps."""

import numpy as np
import pytest

from streamgaze import Pipeline
from tests.support import check_life_cycles, of_type


def detected(method, step, jump_blinks=True):
    t, x, y = np.arange(120) / 30, np.zeros(120), np.zeros(120)
    y[30], y[60:63], x[90:], x[118:] = -12, [-8, -15, -9], 10, 0
    pipeline = Pipeline({"stages": [], "detector": {"method": method}, "cleanup": {"jump_blinks": jump_blinks}})
    events = [e for i in range(0, 120, step) for e in pipeline.push(t[i : i + step], x[i : i + step], y[i : i + step])]
    return events + pipeline.flush()


@pytest.mark.parametrize("method", ["ivt", "idt", "anchor", "ivt-idt"])
def test_a_jump_that_is_undone_is_a_blink_and_one_that_stays_is_a_saccade(method):
    events = detected(method, 1)
    check_life_cycles(events)
    assert events == detected(method, 120)
    spans = [(e.t_start, e.t_end) for e in of_type(events, "blink.end")]
    np.testing.assert_allclose(spans, np.array([(30, 30), (60, 62)]) / 30, atol=0.034)
    assert [round(e.t_start * 30) for e in of_type(events, "saccade.end")] == pytest.approx([90, 118], abs=1)
    assert not of_type(detected(method, 120, jump_blinks=False), "blink.end")
