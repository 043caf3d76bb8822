"""Composite frames: a face enlarged to a high-resolution camera's view, with photographs of eyes set into it."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from station.domain.traits import Trait
from station.pipeline.geometry import grey, moved, similarity, warp
from station.pipeline.iris.boundaries import Circle, fit_circle, largest_edge
from station.support.arrays import Array, Image
from station.synthetic.canvas import paint, photographed
from station.synthetic.eyes import RADIUS
from station.synthetic.faces import draw_face
from station.synthetic.people import DrawnPerson
from station.synthetic.visitors import Act, Visitor

SIZE = (2352, 1728)
# In pixels, as in the frames of CASIA-Iris-Distance.
IRIS_DIAMETER, EYE_GAP = 170, 760
# Half the width and height of the oval that is taken from an eye's photograph, in iris radii.
_PATCH = np.array([2.3, 1.35])


@dataclass(frozen=True)
class Pose:
    """`middle` is the point between the eyes, as shares of the frame; `roll` is in degrees."""

    middle: tuple[float, float] = (0.5, 0.3)
    roll: float = 0
    zoom: float = 1


def compose(
    face: Image, landmarks: Array, eyes: Mapping[Trait, tuple[Image, Circle]], pose: Pose
) -> tuple[Array, dict[Trait, Circle]]:
    """A picture of a face with five landmarks, wearing eyes with the given limbus; and where each iris lies."""
    to_frame = _to_frame(landmarks, pose)
    picture = warp(face, to_frame, SIZE).astype(np.float32)
    irises = {}
    # The person's right eye is on the left of the picture.
    for side, (x, y) in zip((Trait.RIGHT, Trait.LEFT), moved(landmarks[:2], to_frame), strict=True):
        if side in eyes:
            irises[side] = Circle(x, y, pose.zoom * IRIS_DIAMETER / 2)
            _set_in(picture, *eyes[side], irises[side], pose.roll)
    return picture, irises


def _to_frame(landmarks: Array, pose: Pose) -> Array:
    place = np.multiply(pose.middle, SIZE)
    scale = pose.zoom * EYE_GAP / float(np.linalg.norm(landmarks[1] - landmarks[0]))
    return similarity(landmarks[:2].mean(axis=0), tuple(place), scale, pose.roll)


def _set_in(picture: Array, photograph: Image, limbus: Circle, target: Circle, roll: float) -> None:
    centre, (height, width) = (limbus.x, limbus.y), photograph.shape[:2]
    y, x = np.mgrid[:height, :width]
    within_oval = 1 - np.hypot((x - limbus.x) / _PATCH[0], (y - limbus.y) / _PATCH[1]) / limbus.radius
    within_edge = np.minimum(np.minimum(x, width - 1 - x), np.minimum(y, height - 1 - y))
    cover = np.minimum(within_oval * 4, within_edge / 16).clip(0, 1).astype(np.float32)
    matrix = similarity(centre, (target.x, target.y), target.radius / limbus.radius, roll)
    eye = warp(grey(photograph), matrix, SIZE)
    paint(picture, warp(cover, matrix, SIZE, cv2.BORDER_CONSTANT), eye[..., None] if picture.ndim == 3 else eye)


def composite(person: DrawnPerson, shot: int, pose: Pose | None = None) -> Image:
    """A 2352×1728 frame of a drawn person, whose irises are those of their photographs for the same `shot`.

    Unless a `pose` is given the head is whole, and the irises are about 130 pixels across.
    """
    return _composite(person, shot, pose)[0]


def composite_visitor(person: DrawnPerson, act: Act = Act.LIVE, seed: int | None = None) -> Visitor:
    """The person in motion before a camera that shows the face and both irises."""
    return Visitor(*_composite(person, 1, Pose((0.5, 0.42), 0, 0.75)), act, seed)


def _composite(person: DrawnPerson, shot: int, pose: Pose | None) -> tuple[Image, Array]:
    random = np.random.default_rng([person.number, len(Trait), shot])
    middle = (random.uniform(0.46, 0.54), random.uniform(0.41, 0.44))
    pose = pose or Pose(middle, random.uniform(-3, 3), random.uniform(0.72, 0.78))
    portrait = draw_face(person.number)
    eyes = {side: _with_limbus(person.photograph(side, shot)) for side in (Trait.LEFT, Trait.RIGHT)}
    picture = photographed(random, compose(portrait.picture, portrait.landmarks, eyes, pose)[0])
    return picture, moved(portrait.landmarks, _to_frame(portrait.landmarks, pose))


def _with_limbus(photograph: Image) -> tuple[Image, Circle]:
    """A drawn iris is centred on its pupil, and nothing else in the photograph is as dark."""
    edge = largest_edge((photograph < 25).astype(np.float32))
    assert edge is not None
    pupil = fit_circle(edge)
    return photograph, Circle(pupil.x, pupil.y, RADIUS)
