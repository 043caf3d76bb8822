"""The window with simulated cameras, and a choice of which drawn person stands before them."""

from collections.abc import Sequence
from pathlib import Path

from station.capture.cameras import DRAWN, Camera, CameraChoice, open_camera
from station.capture.preferences import Preferences
from station.capture.rig import FACE_CAMERA, IRIS_CAMERA
from station.desk import Engines, Entrance, Session
from station.domain.liveness import Turn
from station.domain.traits import Trait
from station.gui.parts.basics import choice, holder, label, row
from station.gui.window import Window
from station.pipeline.session import Guidance
from station.support.language import tr
from station.synthetic.people import CAST, ENROLLED, DrawnPerson, SimulatedCamera
from station.synthetic.visitors import Act


class DemoWindow(Window):
    def __init__(self, path: Path, engines: Engines, cast: Sequence[DrawnPerson] = CAST) -> None:
        # The cameras' threads read these attributes rather than the widgets.
        self._visitor, self._eye, self._cast = cast[0], Trait.LEFT, cast
        self._turn: Turn | None = None
        self._act = Act.LIVE
        preferences = Preferences(path.with_name("preferences.json"))
        for role, name in ((FACE_CAMERA, tr("Simulated face camera")), (IRIS_CAMERA, tr("Simulated iris camera"))):
            preferences.set_camera(role, CameraChoice(DRAWN, role, name))
        super().__init__(Entrance(path), engines, preferences, opener=self._open)
        self.setWindowTitle(tr("station: demo with drawn people"))
        self.locks = False
        names = {
            one.id: tr("{name}, enrolled as {id}", name=one.name, id=one.id) if one in ENROLLED else one.name
            for one in cast
        }
        self.visitor = choice(tr("Drawn person at the desk"), names)
        self.visitor.currentIndexChanged.connect(self._step_up)
        acts = {Act.LIVE: tr("in person"), Act.PHOTOGRAPH: tr("as a held-up photograph"), Act.REPLAY: tr("as a replay")}
        self.act = choice(tr("How they are shown"), {act.value: words for act, words in acts.items()})
        self.act.currentIndexChanged.connect(self._take_act)
        about = label(tr("Demo: these people are drawn, and the gallery is thrown away at the end."), wrap=False)
        banner = holder(row(about, None, label(tr("At the desk:"), wrap=False), self.visitor, self.act), "banner")
        banner.setContentsMargins(14, 3, 18, 3)
        self.frame.insertWidget(0, banner)
        self.dress(banner)
        self.gate.say_only(tr("Enrolling drawn people…"))
        self.shell.cameras.on_ask.append(self._show_eye)

    def enter(self, session: Session) -> None:
        self.workspace.lock_button.setEnabled(False)
        self.workspace.lock_button.hide()
        self.workspace.settings.passphrase_button.hide()
        self.ready.connect(lambda: self._step_up(self.visitor.currentIndex()))
        self.workspace.verify.runner.guided.connect(self._follow)
        self.workspace.enroll.capture.sampler.guided.connect(self._follow)
        super().enter(session)

    def _open(self, camera: CameraChoice) -> Camera:
        if camera.kind != DRAWN:
            return open_camera(camera)
        face = camera.place == FACE_CAMERA
        return SimulatedCamera(
            lambda: (self._visitor, Trait.FACE if face else self._eye), lambda: self._turn, lambda: self._act
        )

    def _take_act(self) -> None:
        self._act = Act(self.act.currentData())
        # Or hands-free would take the picture for the person, lingering.
        self.workspace.verify.hands_free.forget()
        self.workspace.verify.start_afresh()
        self._step_up(self.visitor.currentIndex())

    def _follow(self, guidance: Guidance) -> None:
        self._turn = guidance.turn

    def _show_eye(self, trait: Trait | None) -> None:
        self._turn = None
        if trait and trait is not Trait.FACE:
            self._eye = trait

    def _step_up(self, index: int) -> None:
        self._visitor = self._cast[index]
        if self.is_ready and self._visitor in ENROLLED and not self.workspace.verify.claim.text():
            self.workspace.verify.claim.setText(self._visitor.id)
            self.workspace.verify.claim.hold_for_next()
