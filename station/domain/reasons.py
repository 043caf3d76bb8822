"""Why a visit was refused or did not match. The log and the JSON hold these codes, which never change."""

from collections.abc import Iterable
from enum import StrEnum

from station.errors import CaptureError
from station.support.language import tr


class Reason(StrEnum):
    """`words` give the cause and the remedy to an operator, and `instruction` the remedy to somebody at a camera."""

    words: str
    instruction: str

    def __new__(cls, code: str, words: str = "", instruction: str = "") -> Reason:
        reason = str.__new__(cls, code)
        reason._value_, reason.words, reason.instruction = code, words, instruction or words
        return reason

    def refusal(self, message: str | None = None) -> CaptureError:
        """`message` takes the place of `words`, where there are details to give."""
        return CaptureError(message or self.words, self, self.instruction)

    # Why a comparison is no match.
    ABOVE_THRESHOLD = "above_threshold", tr("The distance is above the threshold.")
    FACE_DIFFERS = "face_differs", tr("The face does not match.")
    EYES_DIFFER = "eyes_differ", tr("The eyes do not match.")
    LEFT_DIFFERS = "left_differs", tr("The left eye does not match.")
    RIGHT_DIFFERS = "right_differs", tr("The right eye does not match.")
    NOBODY_ENROLLED = "nobody_enrolled", tr("Nobody is enrolled.")
    NOBODY_CONSENTING = "nobody_consenting", tr("Nobody is enrolled, or their consent has ended.")
    OTHERS_NOT_SEARCHED = "others_not_searched", tr("People who must present other traits were not searched.")
    OTHERS_NEED_SAMPLES = "others_need_samples", tr("People who need new samples may not be found.")
    JUST_ERASED = "just_erased", tr("This person has just been erased.")
    NOT_RECOVERED = "not_recovered", tr("The decoder did not recover the pass's codeword from these samples.")
    EYES_SWAPPED = "eyes_swapped", tr("The eyes were given the wrong way round, and were put right.")

    # Why somebody who is recognised may not come in.
    BARRED = "barred", tr("This person is barred. Do not let them in, and call a supervisor.")
    ACCESS_ENDED = "access_ended", tr("This person's access has ended. A supervisor can extend it.")
    ACCESS_NOT_BEGUN = "access_not_begun", tr("This person's access has not begun yet.")

    # Why a pass is not taken, or not issued.
    PASS_ENDED = "pass_ended", tr("The pass has ended. Issue a new one.")
    PASS_REVOKED = "pass_revoked", tr("The pass was revoked. Call a supervisor.")
    PASS_ERASED = "pass_erased", tr("The pass's record was erased, or lost in a restore. Issue a new one.")
    PASS_INVALID = "pass_invalid", tr("The pass is damaged, was changed, or is another gallery's.")
    PASS_OTHER_WEIGHTS = "pass_other_weights", tr("The pass was made with other weights or by another release.")
    PASS_NEEDED = "pass_needed", tr("This visitor has a pass, and its number is not enough. Scan the pass's code.")
    PASS_RATE = (
        "pass_rate",
        tr("This gallery asks for a false match rate below 1e-4, which no pass is shown to meet. Enroll the visitor."),
    )
    PASS_OWN_WEIGHTS = (
        "pass_own_weights",
        tr("This gallery has its own weights, under which no pass's false match rate is known. Enroll the visitor."),
    )

    # Why a visit was not compared. Those without a cause of their own have the `kind` of their error.
    UNKNOWN_ID = "unknown_id", tr("Nobody is enrolled under the claimed id.")
    NO_SAMPLES = "no_samples", tr("This person is registered without samples. Sign them in by hand, or enroll them.")
    UNPROVEN = "unproven", tr("The face has not proved to be live. Capture it again, and follow the arrows.")
    TOO_FEW_TRAITS = "too_few_traits", tr("Not all of the traits that the policy asks for were presented.")
    NOTHING_IN_TIME = "nothing_in_time", tr("No usable sample was seen in time.")
    CAMERA_FAULT = "camera_fault", tr("The camera gave no picture.")
    LOCKED_OUT = "locked_out", tr("There were too many failures in a row, so the attempt had to wait.")
    STOPPED = "stopped", tr("There were so many failures in a row that attempts are stopped.")
    CAPTURE = "capture", tr("No usable sample could be captured.")
    CONSENT = "consent", tr("The person's consent has ended.")
    UNUSABLE_RECORD = (
        "unusable_record",
        tr("This person's stored samples cannot be used any more. Have a supervisor enroll new ones."),
    )
    MODEL = "model", tr("The models could not be used.")

    # Why a challenge was failed.
    NO_TURN = (
        "no_turn",
        tr(
            "The head did not turn in depth as asked, and a picture cannot. Follow the arrow, turning a little further."
        ),
        tr("The head did not turn as asked"),
    )
    OUT_OF_STEP = (
        "out_of_step",
        tr("The turns did not follow the arrows, and a recording cannot. Hold each turn until the next arrow."),
        tr("The turns did not follow the arrows"),
    )
    TRACK_BROKEN = (
        "track_broken",
        tr("The face left the picture, was covered or changed during the turns. Stay in view until the arrows end."),
        tr("Stay in view"),
    )

    # Why a face is not usable.
    NO_FACE = "no_face", tr("No face was found. Look at the camera, in good light."), tr("Look at the camera")
    NO_FACE_IN_THE_DARK = (
        "no_face_in_the_dark",
        tr("No face was found: the picture is too dark. Add light."),
        tr("Too dark: add light"),
    )
    TWO_FACES = (
        "two_faces",
        tr("Two faces of like size are in view. Show one person at a time."),
        tr("One person at a time"),
    )
    FACE_SMALL = "face_small", tr("The face is too small. Move closer to the camera."), tr("Come closer")
    FACE_CUT_OFF = (
        "face_cut_off",
        tr("Part of the face is outside the picture. Move to the middle."),
        tr("Move to the middle"),
    )
    FACE_NOT_IN_VIEW = "face_not_in_view", tr("The frame does not show the whole face."), tr("Show your whole face")
    FACE_DARK = "face_dark", tr("The face is too dark. Add light."), tr("Too dark: add light")
    FACE_BRIGHT = "face_bright", tr("The face is too bright. Lower the light."), tr("Too bright: lower the light")
    FACE_FLAT = "face_flat", tr("The face has too little contrast. Light it from the front."), tr("Face the light")
    MASK = "mask", tr("The nose and the mouth are covered. Take off the mask."), tr("Take off your mask")
    DARK_GLASSES = "dark_glasses", tr("The eyes are covered. Take off dark glasses."), tr("Take off dark glasses")
    HEAD_TURNED = "head_turned", tr("The head is turned too far. Look at the camera."), tr("Look at the camera")
    FACE_BLURRED = "face_blurred", tr("The face is blurred. Hold still and check the focus."), tr("Hold still")
    FACE_MOVING = "face_moving", tr("The face is blurred by movement. Hold still."), tr("Hold still")
    FACE_GRAINY = "face_grainy", tr("The picture is too grainy to tell who it shows. Add light."), tr("Add light")
    FACE_COARSE = (
        "face_coarse",
        tr("The face is too pixelated or compressed to tell who it shows. Move closer, or use the original picture."),
        tr("Come closer"),
    )
    FACE_DOTTED = (
        "face_dotted",
        tr("The picture is dithered, banded or printed in dots. Use the original photograph."),
        tr("Look at the camera yourself"),
    )
    FACE_COVERED = (
        "face_covered",
        tr("The face is covered. Show the eyes, the nose and the mouth."),
        tr("Uncover your face"),
    )
    FACE_NEGATIVE = (
        "face_negative",
        tr("The picture is a negative, or in false colours. Use the original."),
        tr("Look at the camera"),
    )
    FACE_DISTORTED = (
        "face_distorted",
        tr("The face is turned or distorted, so it does not tell who it shows. Look straight at the camera."),
        tr("Look at the camera"),
    )

    # Why an eye is not usable.
    NO_IRIS = "no_iris", tr("No iris was found."), tr("Look into the iris camera")
    NO_OPEN_EYE = (
        "no_open_eye",
        tr("No open eye was found in the frame. Face an infrared camera, upright, with both eyes open and in view."),
        tr("Look at the camera, eyes wide"),
    )
    EYE_NOT_IN_VIEW = "eye_not_in_view", tr("The frame does not show this eye open."), tr("Open your eyes wider")
    IRIS_SMALL = "iris_small", tr("The iris is too small. Move closer."), tr("Come closer")
    VISIBLE_LIGHT = (
        "visible_light",
        tr("The picture was taken in visible light, which hides an iris's pattern. Use an infrared iris camera."),
        tr("Use an infrared camera"),
    )
    PATTERNED_LENS = (
        "patterned_lens",
        tr("The eye wears a patterned contact lens, which is the same on everybody who wears it. Take it out."),
        tr("Take out patterned lenses"),
    )
    EYE_OFF_AXIS = (
        "eye_off_axis",
        tr("The eye is looking away, or the picture is squeezed. Look straight into the camera."),
        tr("Look straight into the camera"),
    )
    EYE_TURNED = (
        "eye_turned",
        tr("The eye is turned, and which way is up cannot be told. Give the picture upright."),
        tr("Hold your head upright"),
    )
    EYE_GRAINY = "eye_grainy", tr("The picture is too grainy, or is dithered. Add light."), tr("Add light")
    EYE_BRIGHT = (
        "eye_bright",
        tr("The picture is too bright. Lower the light or the camera's exposure."),
        tr("Too bright: lower the light"),
    )
    GLARE = (
        "glare",
        tr("Glare hides the iris. Take off spectacles, or turn away from the lamp or the window."),
        tr("Glare: take off spectacles"),
    )
    EYE_DARK = "eye_dark", tr("The picture is too dark. Add light."), tr("Too dark: add light")
    EYE_BANDED = (
        "eye_banded",
        tr("Bands, a grid or a printer's dots hide the iris. Use the original picture, or check the camera."),
        tr("Check the iris camera"),
    )
    EYE_MOVING = "eye_moving", tr("The eye is blurred by movement. Hold still."), tr("Hold still")
    IRIS_COVERED = (
        "iris_covered",
        tr("Too little of the iris shows: it is covered. Open the eye wide."),
        tr("Open your eyes wider"),
    )
    PUPIL_WIDE = "pupil_wide", tr("The pupil is too wide. Add light to the room."), tr("Too dark: add light")
    PUPIL_NARROW = "pupil_narrow", tr("The pupil is too narrow. Dim the light."), tr("Too bright: lower the light")
    PUPIL_COVERED = "pupil_covered", tr("The lid covers the pupil. Open the eye wide."), tr("Open your eyes wider")
    PUPIL_FAINT = (
        "pupil_faint",
        tr("The pupil does not stand out from the iris, as in visible light. Use an infrared camera."),
        tr("Use an infrared camera"),
    )
    IRIS_BLURRED = (
        "iris_blurred",
        tr("The iris is blurred. Hold still, and check the focus and the light."),
        tr("Hold still"),
    )
    LITTLE_PATTERN = (
        "little_pattern",
        tr("Too little of the iris's pattern shows. Open the eye wide, clear of the lashes, and hold still."),
        tr("Open your eyes wider"),
    )
    EYE_PRINTED = (
        "eye_printed",
        tr("The eye looks printed. Show the eye itself, with the iris camera's lamp lit."),
        tr("Look into the iris camera yourself"),
    )
    SAME_EYE = (
        "same_eye",
        tr("The same eye is given as both left and right. Take each eye again."),
        tr("Now the other eye"),
    )
    EYE_MIRRORED = (
        "eye_mirrored",
        tr("The eye is mirrored or upside down, or the enrolled one was. Check how the camera is set up."),
        tr("The picture is mirrored or upside down"),
    )


_WORDS = {reason.value: reason.words for reason in Reason}


def explained(codes: Iterable[str]) -> str | None:
    """A code that a later release wrote is shown as it is."""
    return " ".join(_WORDS.get(code, code) for code in codes) or None
