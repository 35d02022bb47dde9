"""pymovements' nearest job to a report, for `benchmarks.report`: python -m benchmarks.report_peer FILE PICTURE"""

import sys

import matplotlib
import pymovements as pm

SCREEN_PX, SCREEN_MM, DISTANCE_MM = (1920, 1080), (530, 300), 650


def main(path: str, picture: str) -> None:
    matplotlib.use("agg")
    sizes_cm = (mm / 10 for mm in (*SCREEN_MM, DISTANCE_MM))
    experiment = pm.Experiment(*SCREEN_PX, *sizes_cm, origin="upper left", sampling_rate=1000)
    gaze = pm.gaze.from_csv(path, experiment, time_column="t", time_unit="ms", pixel_columns=["x", "y"])
    gaze.pix2deg()
    gaze.pos2vel()
    gaze.detect("ivt", velocity_threshold=30, minimum_duration=50)
    gaze.detect("microsaccades", minimum_duration=10)
    gaze.compute_event_properties(["amplitude", "peak_velocity", ("location", {"position_column": "pixel"})])
    over = {"add_stimulus": True, "path_to_image_stimulus": picture}
    pm.plotting.scanpathplot(gaze, add_arrows=False, savepath="scanpath.png", **over)
    pm.plotting.heatmap(gaze, gridsize=(160, 90), alpha=0.6, savepath="heat.png", **over)
    pm.plotting.main_sequence_plot(gaze.events, savepath="sequence.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
