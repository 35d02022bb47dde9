import numpy as np

from benchmarks.detector_accuracy import against_eyelink


def test_eyelinks_own_saccades_are_found_at_their_size(shared):
    paths = sorted((shared / "data/gaze/eyelink_asc").glob("*.asc"))
    ratios = np.concatenate([against_eyelink(path) for path in paths])
    assert len(ratios) > 600
    assert np.mean(~np.isnan(ratios)) >= 0.95
    assert np.nanmedian(np.abs(ratios - 1)) <= 0.05
