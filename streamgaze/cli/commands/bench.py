"""`bench`: this computer's latency."""

import itertools
from typing import Annotated

import typer

_EDGES_MS = (0, 0.1, 0.15, 0.2, 0.3, 0.5, 1, 2, 5, float("inf"))
_ROUNDS = 2


def bench(
    duration: Annotated[float, typer.Option(min=0.1, metavar="S", help="How long to measure each.")] = 10.0,
    rate: Annotated[float, typer.Option(min=10, max=4000, metavar="HZ", help="Samples a second.")] = 1000.0,
) -> None:
    """Measure the delay from an LSL push to a subscriber here, beside a relay that does nothing."""
    from streamgaze.bench.rig import TYPES, Rig, percentiles

    delays: dict[str, list[float]] = {"bare relay": [], "gaze": [], "saccade.start": []}
    print(f"Measuring at {rate:g} Hz with the default settings, for about {2 * duration + 8:.0f} s", flush=True)
    with Rig(rate) as rig:
        for _, relay in itertools.product(range(_ROUNDS), (False, True)):
            with rig.running(rig.relay() if relay else rig.daemon()) as process, rig.subscribe(*TYPES) as socket:
                rig.await_gaze(socket, process)
                for name, values in rig.delays_ms(socket, duration / _ROUNDS).items():
                    delays["bare relay" if relay else name] += values
    print(f"\n{'ms':<14}{'count':>8}" + "".join(f"{name:>8}" for name in ("p50", "p90", "p99", "p99.9", "max")))
    for name, values in delays.items():
        if values:
            print(f"{name:<14}{len(values):>8}" + "".join(f"{value:>8.3f}" for value in percentiles(values)))
    print("\ngaze")
    for low, high in itertools.pairwise(_EDGES_MS):
        share = sum(low <= value < high for value in delays["gaze"]) / len(delays["gaze"])
        print(f"{low:>5g} to {high:<5g} ms {share:>7.2%} {'#' * round(50 * share)}")


def register(app: typer.Typer) -> None:
    app.command()(bench)
