"""Recordings made in blocks, and SMI's rows of text among the samples."""

import pytest

from streamgaze.formats import text
from streamgaze.inputs import Pause
from tests.formats.reading import SCREEN, asc, asc_block, read, refusal

HEADER = "Time\tType\tTrial\tL Raw X [px]\tL POR X [px]\tL POR Y [px]\tTiming\tAux1\n"


def pauses(result):
    return [item.t for item in result.inputs if isinstance(item, Pause)]


def still(start):
    return [f"{start + i}\t 960.0\t 540.0\t 900.0\t..." for i in range(300)]


def smi_rows(start_s, count=30):
    return "".join(f"{start_s * 1_000_000 + 20_000 * i}\tSMP\t1\t7\t960\t540\t0\t\n" for i in range(count))


@pytest.mark.parametrize("headers", [True, False])
@pytest.mark.parametrize("size", [500, 1 << 20])
def test_a_pause_between_blocks_is_no_blink_or_loss(write, monkeypatch, headers, size):
    monkeypatch.setattr(text, "BLOCK_CHARS", size)
    starts = (1000, 1500, 9000)
    blocks = [asc_block(t, rows=still(t)) if headers else "\n".join(still(t)) + "\n" for t in starts]
    result = read(write(asc(*blocks), "a.asc"), geometry=SCREEN)
    assert pauses(result) == [1.5, 9.0]
    assert [event.t_start for event in result.events("fixation.end")] == [1.0, 1.5, 9.0]
    assert not result.events("blink.start") + result.events("loss.start")
    assert not any(window.n_lost for window in result.events("gct.window"))


def test_smi_pauses_only_after_a_long_silence(write):
    result = read(write(HEADER + smi_rows(1) + smi_rows(3) + smi_rows(60), "a.txt"), geometry=SCREEN)
    assert pauses(result) == [60]
    assert len(result.events("loss.end")) == 1


@pytest.mark.parametrize(
    ("separator", "row", "said"),
    [
        ("\t", "2000000\tMSG\t1\t# Message: go", "go"),
        ("\t", "2000000\tmsg\t1\t# Message: go\t\t\t\t", "go"),
        ("\t", "2000000\tMSG\t1\t\t\t\t# Message: moved\t", "moved"),
        ("\t", "2000000\tMSG\t1\t# Message: a\tb\t1\t2\t3\t4\t5", "a\tb\t1\t2\t3\t4\t5"),
        ("\t", "2000000\tMSG\t1\t# Message: go\t\t\t\tchecked", "go"),
        (",", "2000000,MSG,1,# Message: red, green", "red, green"),
        (",", '2000000,MSG,1,"# Message: red, green"', "red, green"),
    ],
)
def test_smi_messages_stay_whole(write, separator, row, said):
    before, after = (part.replace("\t", separator) for part in (HEADER + smi_rows(1), smi_rows(2)))
    result = read(write(f"{before}{row}\n{after}", "a.txt"), geometry=SCREEN)
    assert result.markers == [(2.0, said)]
    assert len(result.data) == 60


@pytest.mark.parametrize(
    ("row", "note"),
    [
        ("1990000\tSM\t1\t7\t960\t540\t0\t", "rows whose type is not SMP or MSG"),
        ("1990000\t\t1\t7\t960\t540\t0\t", "rows whose type is not SMP or MSG"),
        ("\tMSG\t1\t# Message: go", "rows without a time"),
        ("1990000\tMSG\t1", "messages without text"),
    ],
)
def test_smi_rows_that_are_left_out_are_noted(write, row, note):
    result = read(write(f"{HEADER}{smi_rows(1)}{row}\n{smi_rows(2)}", "a.txt"), geometry=SCREEN)
    assert f"{note} were left out; the first is line 32" in result.notes


def test_smi_samples_may_lack_only_the_spare_columns(write):
    assert len(read(write(HEADER + smi_rows(1).replace("\t\n", "\n"), "a.txt"), geometry=SCREEN).data) == 30
    for row in ("1990000\tSMP\t1\t960\t540\t0", "1990000\tSMP\t1\t7\t960\t540\t0\t2000000\tSMP\t1\t7\t960\t540\t0"):
        assert "line 32" in refusal(write(f"{HEADER}{smi_rows(1)}{row}\n{smi_rows(2)}", "a.txt"), geometry=SCREEN)
