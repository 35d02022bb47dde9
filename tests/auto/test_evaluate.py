import importlib.util
import json

import numpy as np
import pytest
from pytest import approx
from typer.testing import CliRunner

from streamgaze.cli import build
from streamgaze.errors import StreamgazeError
from streamgaze.evaluate import evaluate
from streamgaze.evaluate.scores import FIXATION, SACCADE, Labelled, Tally
from streamgaze.events.movements import FixationEnd, SaccadeEnd, SaccadeLanding, SaccadeStart
from tests.auto.traces import glide, times

AUTO = {"auto": {"detector": {"method": "auto"}}}


def write(path, names=("fixation", "saccade"), header="t,x,y,label", extra=""):
    t = times(2, 500)
    x = 10 * glide(t, 1, 0.04)
    rows = [f"{a:.3f},{b:.4f},0,{names[int(1 < a < 1.04)]}{extra}" for a, b in zip(t, x, strict=True)]
    path.write_text("\n".join([header, *rows, ""]))
    return path


def test_figures_match_a_case_worked_by_hand():
    t = np.arange(100) / 100
    labels = np.full(100, FIXATION)
    labels[20:25] = labels[60:65] = SACCADE
    events = [
        FixationEnd(0.2, 0.3, 1, 0, 0.2, False, 0, 0),
        SaccadeStart(0.21, 0.22, 2, 0, 0),
        SaccadeLanding(0.22, 0.22, 2, 9, 0),
        SaccadeLanding(0.23, 0.23, 2, 10, 0),
        SaccadeEnd(0.24, 0.27, 2, 0.21, 0.24, False, 10, 0, 0, 0, 10, 300),
        SaccadeStart(0.4, 0.4, 3, 0, 0),
    ]
    tally = Tally(has_pso=False)
    tally.add(Labelled(t, 10.0 * (t > 0.22), 0 * t, labels), events)
    figures = tally.figures()
    chance = 0.1 * 0.04 + 0.9 * 0.96
    assert figures["kappa_saccade"] == approx((0.94 - chance) / (1 - chance))
    assert (figures["saccade_f1"], figures["alarm_recall"]) == approx((2 / 3, 0.5))
    assert (figures["alarm_delay_ms"], figures["alarms_spurious_per_min"]) == approx((20, 60 / 0.99))
    assert (figures["saccade_end_delay_ms"], figures["landing_error"]) == approx((30, 0.1))
    assert np.isnan(figures["kappa_pso"])


def test_the_command_compares_detectors(tmp_path):
    path = str(write(tmp_path / "coded.csv", ("1.0", "2")))
    arguments = ["evaluate", path, "--detector", "auto", "--against", "idt", "--codes", "1=fixation,2=Sacc"]
    scores = json.loads(CliRunner().invoke(build(), [*arguments, "--json"]).stdout)
    assert list(scores) == ["auto", "idt"]
    assert scores["auto"]["kappa_saccade"] > 0.85
    assert scores["auto"]["kappa_pso"] is None
    assert sum(scores["idt"]["samples"]["saccade"].values()) == 19
    table = CliRunner().invoke(build(), arguments).stdout
    assert "1,000 samples in 1 file" in table and f"{scores['idt']['kappa_saccade']:.3f}" in table


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ({"names": ("1", "2")}, {}, "line 2: the label '1' is not known.*--codes"),
        ({"header": "t,x,y,coder"}, {}, "no column of labels; pass --labels"),
        ({"header": "t,x,y,label_a,label_b", "extra": ",fix"}, {}, "several columns.*'label_a', 'label_b'"),
        ({}, {"column": "mine"}, "no column 'mine'"),
        ({}, {"codes": {"1": "fixatoin"}}, "use one of fixation"),
        ({"names": ("", "noise")}, {}, "no sample is labelled"),
    ],
)
def test_unclear_labels_are_refused(tmp_path, file, options, message):
    with pytest.raises(StreamgazeError, match=message):
        evaluate([write(tmp_path / "coded.csv", **file)], AUTO, **options)


def test_lund_meets_its_floors_by_our_score_and_the_independent_one(shared):
    spec = importlib.util.spec_from_file_location("score", shared / "score.py")
    spec.loader.exec_module(score := importlib.util.module_from_spec(spec))
    paths = [
        path for path in sorted((shared / "data/gaze/lund2013").glob("*.gz")) if "UH33_dots_trial1." not in path.name
    ]
    ours = evaluate(paths, AUTO, "label_RA")["auto"].figures()
    recordings = [score.load(path) for path in paths]
    assert ours == approx(score.score(recordings, [score.detect(recording) for recording in recordings]), abs=0.002)
    floors = {"kappa_saccade": 0.86, "kappa_pso": 0.65, "kappa_fixation": 0.58, "kappa_pursuit": 0.58}
    floors |= {"kappa_blink": 0.82, "saccade_f1": 0.94, "alarm_recall": 0.945}
    ceilings = {"false_saccades_per_blink": 0.3, "alarm_delay_ms": 5, "alarms_spurious_per_min": 14}
    ceilings |= {"saccade_end_delay_ms": 40, "landing_error": 0.15}
    assert {key: ours[key] for key in floors if ours[key] < floors[key]} == {}
    assert {key: ours[key] for key in ceilings if ours[key] > ceilings[key]} == {}
