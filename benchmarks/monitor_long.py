"""The monitor for ten minutes, to show that its memory is flat."""

from benchmarks.monitor import main

if __name__ == "__main__":
    main(600)
