"""What a stimulus program needs. Importing it loads neither numpy nor numba."""

from streamgaze.client.client import Client
from streamgaze.client.gaze import GazePoint
from streamgaze.client.screen import Screen
from streamgaze.client.state import Restart, State
from streamgaze.client.trigger import Trigger
from streamgaze.config.areas import Circle, Polygon, Rectangle

__all__ = ["Circle", "Client", "GazePoint", "Polygon", "Rectangle", "Restart", "Screen", "State", "Trigger"]
