"""The face and both irises from one high-resolution frame, which must be upright and not mirrored."""

from pathlib import Path

import numpy as np

from station.capture.images import as_image, traits_in
from station.domain.reasons import Reason
from station.domain.traits import Trait
from station.errors import CaptureError
from station.pipeline.encoder import Encoder
from station.pipeline.face.align import face_size, is_in_frame
from station.pipeline.geometry import colour, fitted, grey, similarity
from station.pipeline.iris.boundaries import Circle
from station.pipeline.iris.locate import MIN_DIAMETER, look
from station.pipeline.iris.segmenter import Segmenter
from station.runtime.batching import held
from station.support.arrays import Array, Image
from station.support.language import tr

# From left to right in the picture.
_ACROSS = (Trait.RIGHT, Trait.LEFT)
# The long side of the image in which the face is found and read.
_FACE_VIEW = 588
# The distance between the eyes in iris radii: the usual one, and the range that is believed.
_GAP, _GAPS = 9.5, (6, 15)
# Half the width and height of a close-up in iris radii, which frames the eye as an iris camera does.
_CLOSE_UP = np.array([2.8, 2.1])
# From the brows to the lips, in the aligned crop: what the quality gate needs of a face.
_FACE_CORNERS = np.array([[52, 62], [108, 62], [52, 122], [108, 122]])
# Less of the crop than this is usable iris only if the eye is shut.
_LEAST_OPEN = 0.03
# In degrees. Which eye is which is known only in an upright frame.
_MOST_TURN = 60


def split(encoder: Encoder, source: Path | str | Image) -> dict[Trait, Image]:
    """An image for each trait in the frame, for `encoder.read`. Raises CaptureError if no iris is usable.

    A face that the frame cuts between brows and lips is left out, and so is an eye that is shut or hidden.
    An ISO record that names its traits is taken at its word.
    """
    if isinstance(source, str | Path) and (named := traits_in(Path(source))):
        return named
    frame = held(as_image(source))
    view, scale = fitted(frame, min(_FACE_VIEW, max(frame.shape[:2])), 1)
    faces = encoder.faces.detect(colour(view))
    # Two eyes and a forehead can pass for a face on its head, which would exchange the sides.
    face = next((face / scale for face in faces if _is_upright(face)), None)
    pixels = grey(frame)
    irises = _irises(encoder.eyes.segmenter, pixels, face)
    large = {side: iris for side, iris in irises.items() if 2 * iris.radius >= MIN_DIAMETER}
    if not large:
        raise _why_not(irises, face)
    images = {side: _around(pixels, iris, _CLOSE_UP)[0] for side, iris in sorted(large.items())}
    if face is not None and is_in_frame(face, _FACE_CORNERS, frame).all() and _wears(face, large):
        return {Trait.FACE: view, **images}
    return images


def _is_upright(face: Array) -> bool:
    across, down = face[1] - face[0]
    return bool(across > abs(down))


def _irises(segmenter: Segmenter, frame: Image, face: Array | None) -> dict[Trait, Circle]:
    """The limbus of each open eye in a grey frame. Without a face's landmarks, only a pair tells the sides."""
    found = {}
    if face is not None:
        radius = float(np.linalg.norm(face[1] - face[0])) / _GAP
        for side, (x, y) in zip(_ACROSS, face[:2], strict=True):
            if iris := _iris_near(segmenter, frame, Circle(float(x), float(y), radius), _CLOSE_UP * 1.2):
                found[side] = iris
        if len(found) == 2:
            return found
    return _pair(segmenter, frame) or found


def _pair(segmenter: Segmenter, frame: Image) -> dict[Trait, Circle]:
    """Two like irises side by side, for a frame that shows too little of the face to detect it."""
    middle = frame.shape[1] // 2
    for start, part in ((0, frame), (0, frame[:, :middle]), (middle, frame[:, middle:])):
        rough = segmenter.find(part) if part.size else None
        first = rough and _confirmed(segmenter, frame, Circle(rough.x + start, rough.y, rough.radius))
        if not first:
            continue
        for direction in (1, -1) if first.x < middle else (-1, 1):
            guess = Circle(first.x + direction * _GAP * first.radius, first.y, first.radius)
            second = _iris_near(segmenter, frame, guess, np.array([5.5, 4.5]))
            if second and _GAPS[0] < second.offset_from(first) / second.radius < _GAPS[1]:
                return dict(zip(_ACROSS, (first, second)[::direction], strict=True))
    return {}


def _iris_near(segmenter: Segmenter, frame: Image, guess: Circle, reach: Array) -> Circle | None:
    """The iris within `reach` radii of a guess, if it is of about the guessed size."""
    window, to_frame = _around(frame, guess, reach)
    rough = segmenter.find(window) if window.size else None
    iris = rough and _confirmed(segmenter, frame, rough.moved(to_frame))
    return iris if iris and 0.6 < iris.radius / guess.radius < 1.5 else None


def _confirmed(segmenter: Segmenter, frame: Image, rough: Circle) -> Circle | None:
    eye = look(segmenter, frame, rough)
    if eye is None or eye.outline.usable.mean() < _LEAST_OPEN or abs(eye.outline.turn) > _MOST_TURN:
        return None
    return eye.limbus


def _around(frame: Image, iris: Circle, reach: Array) -> tuple[Image, Array]:
    """The frame's own pixels within `reach` radii of an iris, and the map from them to the frame."""
    corners = (iris.x, iris.y) + np.outer((-1, 1), reach * iris.radius)
    (left, top), (right, bottom) = corners.round().astype(int).clip(0, frame.shape[1::-1])
    return frame[top:bottom, left:right].copy(), similarity((0, 0), (left, top), 1)


def _wears(face: Array, irises: dict[Trait, Circle]) -> bool:
    """Whether the irises are this face's own, and not those of somebody beside it."""
    eyes = dict(zip(_ACROSS, face[:2], strict=True))
    return all(np.hypot(*(eyes[side] - (iris.x, iris.y))) < face_size(face) / 2 for side, iris in irises.items())


def _why_not(irises: dict[Trait, Circle], face: Array | None) -> CaptureError:
    """An iris too small to outline is judged by the size of the face."""
    if irises:
        across = f"{int(2 * max(iris.radius for iris in irises.values()))}"
    elif face is not None and (diameter := 2 * face_size(face) / _GAP) < MIN_DIAMETER:
        across = tr("about {pixels}", pixels=int(diameter))
    else:
        return Reason.NO_OPEN_EYE.refusal()
    message = tr(
        "The irises are too small: {found} pixels across, and {least} are needed. "
        "Move closer, use a camera with more pixels, or capture each eye with an iris camera.",
        found=across,
        least=MIN_DIAMETER,
    )
    instruction = tr("Come closer: iris {found} of {least} pixels", found=across, least=MIN_DIAMETER)
    return CaptureError(message, Reason.IRIS_SMALL, instruction)
