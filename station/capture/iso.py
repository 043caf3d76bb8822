"""The layouts of ISO/IEC 19794-5 (face) and 19794-6 (iris) records, in the editions of 2005 and 2011.

A record is parsed inside the length that it declares, so no length in it can reach past the data.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from construct import (  # type: ignore[import-untyped]
    Array,
    BitsInteger,
    BitStruct,
    Bytes,
    Check,
    CheckError,
    Const,
    ConstructError,
    Default,
    ExprAdapter,
    GreedyBytes,
    Int8ub,
    Int16ub,
    Int32ub,
    Padding,
    Prefixed,
    PrefixedArray,
    Rebuild,
    Struct,
    len_,
    obj_,
    this,
)

from station.domain.traits import Trait
from station.errors import InputError
from station.support.language import tr

FACE_MARK, IRIS_MARK = MARKS = b"FAC\0", b"IIR\0"
MAX_RECORD_BYTES = 64_000_000
MAX_IMAGES = 100
MAX_SIDE = 0xFFFF

_EYES = {0: None, 1: Trait.RIGHT, 2: Trait.LEFT}
_EYE_LABELS = {trait: label for label, trait in _EYES.items()}
_FLIPPED = 2
_RAW_GREY, _RAW_COLOUR, _IRIS_PNG = 2, 4, 14
_RAW_CHANNELS = {_RAW_GREY: 1, _RAW_COLOUR: 3}
_JPEG_LS_OF_2005 = (10, 12)
_UNCROPPED_IRIS = 1
_FACE_PNG = 3
_RGB_FACE, _GREY_FACE = 1, 3
_UNKNOWN_ANGLE = 0xFFFF
_IRIS_HEADER_BYTES = 52
# A record's length counts the mark, the version and itself.
_RECORD_LENGTH = ExprAdapter(Int32ub, obj_ - 12, obj_ + 12)
_FEW_ENOUGH = Check(this.count <= MAX_IMAGES)


def _record(mark: bytes, version: bytes, *fields: Any) -> Any:
    return Struct(
        Const(mark), "version" / Default(Bytes(4), version), "body" / Prefixed(_RECORD_LENGTH, Struct(*fields))
    )


def _representations(*fields: Any) -> Any:
    return "images" / Array(this.count, Prefixed(Int32ub, Struct(*fields), includelength=True))


_CAPTURE_OF_2011 = Struct(
    "year" / Int16ub,
    "month_to_second" / Bytes(5),
    "millisecond" / Padding(2),
    "device" / Padding(5),
    "quality" / Default(PrefixedArray(Int8ub, Bytes(5)), []),
)
_ORIENTATION = "orientation" / Default(
    BitStruct(Padding(4), "vertical" / BitsInteger(2), "horizontal" / BitsInteger(2)), {"vertical": 0, "horizontal": 0}
)
_LANDMARK_BYTES = 8

_FACE_2005 = _record(
    FACE_MARK,
    b"010\0",
    "count" / Int16ub,
    _FEW_ENOUGH,
    _representations(
        "landmark_count" / Int16ub,
        "looks_and_pose" / Padding(14),
        "landmarks" / Padding(this.landmark_count * _LANDMARK_BYTES),
        "image_information" / Padding(12),
        "data" / GreedyBytes,
    ),
)
_FACE_2011 = _record(
    FACE_MARK,
    b"030\0",
    "count" / Int16ub,
    _FEW_ENOUGH,
    "certification_and_timing" / Padding(3),
    _representations(
        "capture" / _CAPTURE_OF_2011,
        "landmark_count" / Default(Int16ub, 0),
        "looks_and_pose" / Padding(15),
        "landmarks" / Padding(this.landmark_count * _LANDMARK_BYTES),
        "image_type" / Padding(1),
        "format" / Int8ub,
        "width" / Int16ub,
        "height" / Int16ub,
        "sampling_and_processing" / Padding(4),
        "colour_space" / Int8ub,
        "data" / Prefixed(Int32ub, GreedyBytes),
    ),
)
_EYE_OF_2005 = Struct(
    "eye" / Int8ub,
    "count" / Int16ub,
    _FEW_ENOUGH,
    "images" / Array(this.count, Struct("number_quality_roll" / Padding(7), "data" / Prefixed(Int32ub, GreedyBytes))),
)
_IRIS_2005 = _record(
    IRIS_MARK,
    b"010\0",
    "device" / Padding(2),
    "count" / Int8ub,
    "header_length" / Const(45, Int16ub),
    "other_properties" / Padding(1),
    _ORIENTATION,
    "diameter" / Padding(2),
    "format" / Int16ub,
    "width" / Int16ub,
    "height" / Int16ub,
    "depth" / Int8ub,
    "polar" / Int8ub,
    "device_id" / Padding(16),
    "eyes" / Array(this.count, _EYE_OF_2005),
)
_EYE_OF_2011 = Struct(
    # Not relied on in reading: some writers leave the quality blocks out of it.
    "length" / Rebuild(Int32ub, len_(this.data) + _IRIS_HEADER_BYTES),
    "capture" / _CAPTURE_OF_2011,
    "number" / Int16ub,
    "eye" / Int8ub,
    "image_type" / Int8ub,
    "format" / Int8ub,
    _ORIENTATION,
    "width" / Int16ub,
    "height" / Int16ub,
    "depth" / Int8ub,
    "range" / Padding(2),
    "roll" / Default(Int16ub, _UNKNOWN_ANGLE),
    "roll_uncertainty" / Default(Int16ub, _UNKNOWN_ANGLE),
    "iris_place_and_size" / Padding(12),
    "data" / Prefixed(Int32ub, GreedyBytes),
)
_IRIS_2011 = _record(
    IRIS_MARK,
    b"020\0",
    "count" / Int16ub,
    _FEW_ENOUGH,
    "certification" / Padding(1),
    "eye_count" / Int8ub,
    "images" / Array(this.count, _EYE_OF_2011),
)
# By mark and the version's first two digits: drafts and corrigenda differ in the third, and not in layout.
_LAYOUTS = {
    FACE_MARK + b"01": _FACE_2005,
    FACE_MARK + b"03": _FACE_2011,
    IRIS_MARK + b"01": _IRIS_2005,
    IRIS_MARK + b"02": _IRIS_2011,
}


@dataclass(frozen=True)
class Representation:
    """One image of a record. `trait` is None for an eye whose side is not given.

    `data` is a JPEG, JPEG 2000 or PNG file, or else bare big-endian values of `raw_shape` and `raw_depth` bits.
    """

    trait: Trait | None
    data: bytes
    raw_shape: tuple[int, int, int] | None = None
    raw_depth: int = 8
    mirrored: bool = False
    upside_down: bool = False


def parse_record(record: bytes, name: object) -> list[Representation]:
    """At least one image. `name` is what messages call the record."""
    layout = _LAYOUTS.get(record[:6])
    if len(record) > MAX_RECORD_BYTES:
        raise InputError(
            tr("{path} is over {most} MB. Save a smaller copy.", path=name, most=MAX_RECORD_BYTES // 10**6)
        )
    if layout is None:
        raise InputError(tr("{path} is no ISO record of 2005 or 2011. Save it as one, or as a PNG.", path=name))
    try:
        body = layout.parse(record).body
        found = list(_images(layout, body, name))
    except CheckError as error:
        raise InputError(
            tr("{path} lists over {most} images. Save it with fewer.", path=name, most=MAX_IMAGES)
        ) from error
    except (ConstructError, KeyError) as error:
        raise InputError(tr("The ISO record {path} is damaged or cut short. Save it again.", path=name)) from error
    if not found:
        raise InputError(tr("The ISO record {path} holds no image. Capture it again.", path=name))
    return found


def _images(layout: Any, body: Any, name: object) -> Iterator[Representation]:
    if layout is _IRIS_2011:
        yield from (_eye(image.eye, image, image.data) for image in body.images)
    elif layout is _IRIS_2005:
        if body.polar or body.format in _JPEG_LS_OF_2005:
            raise InputError(
                tr("{path} holds a polar or JPEG-LS image. Save it as a whole eye, in JPEG 2000 or raw.", path=name)
            )
        yield from (_eye(eye.eye, body, image.data) for eye in body.eyes for image in eye.images[:1])
    else:
        yield from (Representation(Trait.FACE, image.data) for image in body.images)


def _eye(label: int, header: Any, data: bytes) -> Representation:
    channels = _RAW_CHANNELS.get(header.format)
    return Representation(
        _EYES[label],
        data,
        raw_shape=(header.height, header.width, channels) if channels else None,
        raw_depth=header.depth,
        mirrored=header.orientation.horizontal == _FLIPPED,
        upside_down=header.orientation.vertical == _FLIPPED,
    )


def build_record(trait: Trait, png: bytes, shape: tuple[int, ...], taken: datetime) -> bytes:
    """A record of 2011 with one image. An eye's must be grey."""
    height, width, *channels = shape
    if max(width, height) > MAX_SIDE:
        raise InputError(tr("An ISO record holds at most {most} pixels a side. Give a smaller image.", most=MAX_SIDE))
    year, *month_to_second = taken.astimezone(UTC).timetuple()[:6]
    capture = {"year": year, "month_to_second": bytes(month_to_second)}
    image = {"capture": capture, "width": width, "height": height, "data": png}
    if trait is Trait.FACE:
        image |= {"format": _FACE_PNG, "colour_space": _RGB_FACE if channels else _GREY_FACE}
        return _FACE_2011.build({"body": {"count": 1, "images": [image]}})
    image |= {"number": 1, "eye": _EYE_LABELS[trait], "image_type": _UNCROPPED_IRIS, "format": _IRIS_PNG, "depth": 8}
    return _IRIS_2011.build({"body": {"count": 1, "eye_count": 1, "images": [image]}})
