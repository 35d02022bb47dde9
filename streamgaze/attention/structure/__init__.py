"""Viewing structure: regions of fixations, their relations, their weights and their order in time."""

from streamgaze.attention.structure.stage import StructureStage

__all__ = ["StructureStage"]
