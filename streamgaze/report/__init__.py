"""One self-contained HTML page about one or more recordings, and its tables as CSV."""

from streamgaze.report.build import write_report

__all__ = ["write_report"]
