"""A picture of a face, turned as a head turns or as a sheet of paper does.

Angles are in degrees, and positive towards the person's own left, which is the right of the picture.
"""

import cv2
import numpy as np

from station.support.arrays import Array, Image

# The long side of the grid on which a turn is worked out. Depth is smooth, so it needs no more.
_GRID = 192
# In distances between the eyes: half the head's width, height and depth, and how far the nose's tip stands out.
_HEAD, _NOSE = (1.45, 2.3, 1.6), 0.45
# A camera at arm's length, in the same unit.
_CAMERA_DISTANCE = 8


def turned_head(picture: Image, landmarks: Array, angle: float) -> Image:
    """An upright face with the depth of an ellipsoid and a nose, turned about the neck."""
    height, width = picture.shape[:2]
    step = max(height, width) / _GRID
    columns, rows = ((np.arange(count := round(side / step)) + 0.5) * side / count - 0.5 for side in (width, height))
    gap, nose = _gap(landmarks), landmarks[2]
    x, y = np.meshgrid((columns - nose[0]) / gap, (rows - nose[1]) / gap)
    dome = np.sqrt((1 - (x / _HEAD[0]) ** 2 - ((y + 0.3) / _HEAD[1]) ** 2).clip(0))
    # A nose rises slowly from the bridge, and falls steeply to the lip.
    ridge = np.exp(-((x / 0.33) ** 2) - (y / np.where(y < 0, 0.5, 0.27)) ** 2)
    turn = np.radians(angle)
    shift = (_HEAD[2] * dome + _NOSE * ridge) * np.sin(turn) + x * dome * (np.cos(turn) - 1)
    # What a turn hides piles up behind the part that hides it.
    arrivals = np.maximum.accumulate(columns + gap * shift, axis=1)
    back = np.array([np.interp(columns, row, columns) - columns for row in arrivals], np.float32)
    across, down = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    across += cv2.resize(back, (width, height))
    return cv2.remap(picture, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def turned_sheet(
    picture: Image, landmarks: Array, angle: float, bend: tuple[float, float] = (0, 0), fold: float = 0
) -> Image:
    """The picture on a sheet that is tilted about the nose, in perspective.

    `bend` is its curvature across and down, in radians for each distance between the eyes. Positive bulges outwards.
    `fold` is the angle by which each half lies back from a crease down the nose.
    """
    height, width = picture.shape[:2]
    gap, nose, turn = _gap(landmarks), landmarks[2], np.radians(angle)

    def section(places: Array, curvature: float, crease: float = 0) -> tuple[Array, Array]:
        """Where the points of a line across the sheet lie, and how far back. It is straight beyond the face."""
        slope = curvature * places.clip(-1.2, 1.2) + np.radians(crease) * np.sign(places)
        along, back = (np.cumsum(part) / gap for part in (np.cos(slope), np.sin(slope)))
        return along - np.interp(0, places, along), back - np.interp(0, places, back)

    columns, rows = (np.arange(width) - nose[0]) / gap, (np.arange(height) - nose[1]) / gap
    (x, back_across), (y, back_down) = section(columns, bend[0], fold), section(rows, bend[1])
    x, back = x * np.cos(turn) - back_across * np.sin(turn), x * np.sin(turn) + back_across * np.cos(turn)
    nearness = _CAMERA_DISTANCE / (_CAMERA_DISTANCE + back).clip(1)
    # Each pixel of the result is traced back to the sheet: first its row, and then its column.
    seen_nearness = np.interp(columns, np.maximum.accumulate(x * nearness), nearness)
    down = np.interp(rows[:, None] / seen_nearness, y, np.arange(height))
    sideways = np.interp(down, np.arange(height), back_down) * np.sin(turn) * seen_nearness
    across = np.interp(columns + sideways, np.maximum.accumulate(x * nearness), np.arange(width))
    return cv2.remap(picture, across.astype(np.float32), down.astype(np.float32), cv2.INTER_LINEAR)


def _gap(landmarks: Array) -> float:
    return float(np.linalg.norm(landmarks[1] - landmarks[0]))
