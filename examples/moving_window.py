"""The moving window in PsychoPy: text can be read only around the gaze, and is masked everywhere else.

Start `streamgaze run SOURCE` with the screen's geometry, then this script. Any key ends it.
"""

import argparse
import re

from psychopy import core, event, visual

import streamgaze as sg

TEXT = (
    "The ferry left before the sun was up. For an hour there was nothing to see but grey water, and most of the "
    "passengers slept on the benches. Then the fog thinned, and the island stood in front of them, far closer than "
    "anyone had thought. A dog ran along the pier. Somebody had lit a stove, and the smell of it came out over the "
    "water to meet the boat. The cook came up on deck, looked at the sky, and said that it would rain by noon."
)
WINDOW_PX = (320, 160)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--address", help="of the daemon")
parser.add_argument("--source", help="open this source here, with no daemon")
parser.add_argument("--read-s", type=float, default=60.0, help="how long the text stays")
options = parser.parse_args()

with sg.Client(options.address, source=options.source, events=[]) as client:
    screen = client.screen
    size = screen.geometry.screen_px
    window = visual.Window(size, fullscr=True, units="pix", color="white", allowStencil=True, checkTiming=False)
    window.mouseVisible = False
    style = {"font": ["Courier New", "DejaVu Sans Mono"], "height": 32, "color": "black", "alignText": "left"}
    clear, masked = (
        visual.TextStim(window, words, wrapWidth=0.7 * window.size[0], **style)
        for words in (TEXT, re.sub(r"\S", "x", TEXT))
    )
    paper = visual.Rect(window, size=window.size, fillColor="white")
    opening = visual.Aperture(window, size=WINDOW_PX, shape="square")

    clock, frames, ages = core.Clock(), 0, []
    while clock.getTime() < options.read_s and not event.getKeys():
        opening.enabled = False
        masked.draw()
        # Asked for as late as possible. With no gaze, as in a blink, all of the text stays masked.
        if gaze := client.latest_gaze():
            opening.pos = screen.to_psychopy(gaze.x, gaze.y, "pix")
            opening.enabled = True
            paper.draw()
            clear.draw()
            ages.append(gaze.age_s)
        window.flip()
        frames += 1
    window.close()

if ages:
    print(f"{len(ages)} of {frames} frames had gaze, with a median age of {sorted(ages)[len(ages) // 2] * 1000:.1f} ms")
