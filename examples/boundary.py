"""The boundary paradigm in PsychoPy: a preview is replaced by the target word while the eyes jump to it.

Start `streamgaze run SOURCE` with the screen's geometry, then this script. Space ends a trial, and Escape the session.
"""

import argparse

from psychopy import core, event, visual

import streamgaze as sg

# The sentence's beginning, the preview, the target, and its end.
SENTENCES = [
    ("The old sailor tied the", "rcqa", "rope", "to the mast."),
    ("She poured some warm", "mifh", "milk", "into the bowl."),
    ("A small bird sat on the", "raof", "roof", "all morning."),
]
LETTER_PX = 32
START_PX = -400  # where sentences begin, from the centre

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--address", help="of the daemon")
parser.add_argument("--source", help="open this source here, with no daemon")
parser.add_argument("--check-s", type=float, default=10.0, help="how long to wait for the fixation check")
parser.add_argument("--read-s", type=float, default=10.0, help="how long a sentence stays")
options = parser.parse_args()

with sg.Client(options.address, source=options.source) as client:
    screen = client.screen
    window = visual.Window(screen.geometry.screen_px, fullscr=True, units="pix", color="white", checkTiming=False)
    window.mouseVisible = False

    def text(words: str, x: float) -> visual.TextStim:
        font = ["Courier New", "DejaVu Sans Mono"]  # of fixed width, so that the change moves nothing else
        style = {"font": font, "height": LETTER_PX, "color": "black", "wrapWidth": window.size[0]}
        return visual.TextStim(window, words, pos=(x, 0), anchorHoriz="left", alignText="left", **style)

    for number, (beginning, preview, target, end) in enumerate(SENTENCES, 1):
        # Everything is prepared beforehand, so that the change costs only a draw.
        left = text(beginning, START_PX)
        boundary_px = START_PX + left.boundingBox[0]
        before, after = (text(f"\N{NO-BREAK SPACE}{word} {end}", boundary_px) for word in (preview, target))

        visual.Circle(window, radius=6, pos=(START_PX, 0), fillColor="black").draw()
        window.flip()
        client.start_trial(number)
        check = client.arm_fixation(*screen.from_psychopy(START_PX, 0, "pix"), timeout_s=options.check_s)
        if not check.wait():
            print(f"trial {number}: no fixation on the dot; check the calibration")
            client.end_trial()
            continue

        boundary = client.arm_boundary(x=boundary_px, direction="right", units="px", origin="centre")
        clock, keys, changed = core.Clock(), [], False
        while clock.getTime() < options.read_s and not keys:
            # `done` also holds if the eyes crossed in a blink: the word changes then too, and the verdict says so.
            changing = not changed and boundary.done
            changed = changed or changing
            left.draw()
            (after if changed else before).draw()
            window.flip()
            if changing:
                boundary.report_flip()
            keys = event.getKeys(["space", "escape"])

        if changed and (verdict := boundary.verdict()):
            margin = "" if verdict.margin_s is None else f", margin {verdict.margin_s * 1000:+.1f} ms"
            print(f"trial {number}: {verdict.verdict}{margin}{f' ({verdict.reason})' if verdict.reason else ''}")
        else:
            boundary.disarm()
            print(f"trial {number}: no change")
        client.end_trial()
        if "escape" in keys:
            break
    window.close()
