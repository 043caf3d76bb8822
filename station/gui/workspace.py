"""The pages, and the rail that leads to them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QPushButton, QStackedWidget, QWidget

from station.domain.people import Person
from station.gui import theme
from station.gui.pages.cameras import CamerasPage
from station.gui.pages.enroll import EnrollPage
from station.gui.pages.first_run import FirstRunPage, SetUpStep
from station.gui.pages.history import HistoryPage
from station.gui.pages.on_site import OnSitePage
from station.gui.pages.page import Page
from station.gui.pages.people import PeoplePage
from station.gui.pages.settings import SettingsPage
from station.gui.pages.thresholds import ThresholdsPage
from station.gui.pages.verify import VerifyPage
from station.gui.parts.basics import button, column, holder, label, row, shortcut
from station.gui.shell import Shell
from station.support import assets
from station.support.language import tr


class Workspace(QWidget):
    lock_wanted = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self._stack = shell, QStackedWidget()
        self.verify, self.enroll, self.people = VerifyPage(shell), EnrollPage(shell), PeoplePage(shell)
        self.history, self.thresholds = HistoryPage(shell), ThresholdsPage(shell)
        self.cameras, self.settings = CamerasPage(shell), SettingsPage(shell)
        self.on_site, self.first_run = OnSitePage(shell), FirstRunPage(shell)
        self.pages = (
            *(self.verify, self.enroll, self.people, self.on_site, self.history),
            *(self.thresholds, self.cameras, self.settings, self.first_run),
        )
        self.current: Page = self.verify
        self.buttons: dict[Page, QPushButton] = {}
        for number, page in enumerate(self.pages, 1):
            self._stack.addWidget(page)
            self.buttons[page] = self._rail_button(page.title, page.icon, f"Ctrl+{number}", partial(self.open, page))
            self.buttons[page].setCheckable(True)
        self.lock_button = self._rail_button(tr("Lock"), "lock", "Ctrl+L", self.lock_wanted.emit)
        self.account, logo = label(), QLabel()
        self.account.setContentsMargins(12, 0, 0, 4)
        logo.setPixmap(QIcon(str(assets.RESOURCES / "icon.svg")).pixmap(QSize(30, 30), self.devicePixelRatio()))
        brand = row(logo, (label("station", "brand", wrap=False), 1))
        brand.setContentsMargins(8, 6, 0, 14)
        self.rail = holder(
            column(brand, *self.buttons.values(), None, self.account, self.lock_button, spacing=4), "rail", 10
        )
        self.rail.setFixedWidth(164)
        self.setLayout(row(self.rail, (self._stack, 1), spacing=0))
        self.people.panel.add_samples.connect(self._add_samples)
        self.on_site.record_wanted.connect(self._show_record)
        self.first_run.step_wanted.connect(self._lead_to)
        self.first_run.offered.connect(self._offer_first_run)
        self._offer_first_run(False)
        shell.changed.connect(self._refresh)

    def _rail_button(self, text: str, icon: str, keys: str, pressed: Callable[[], None]) -> QPushButton:
        made = button(f"  {text}", pressed)
        made.setAccessibleName(text)
        made.setIcon(theme.icon(icon))
        made.setIconSize(QSize(20, 20))
        made.setToolTip(keys)
        made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        shortcut(self, keys, made.click)
        return made

    def rehearse(self) -> None:
        """Paint every page once, unseen. The first painting is slow, and would stall a live view later."""
        for page in self.pages:
            page.resize(self._stack.size())
            page.grab()

    def open(self, page: Page) -> None:
        self.current.leave()
        self.current = page
        for each, its_button in self.buttons.items():
            its_button.setChecked(each is page)
        self._stack.setCurrentWidget(page)
        page.enter()
        page.refresh()

    def forget(self) -> None:
        self.current.leave()
        for page in self.pages:
            page.forget()

    def _refresh(self) -> None:
        if state := self._shell.state:
            self.account.setText(f"{state.account.name}\n{state.account.role.label}")
            self.current.refresh()

    def _add_samples(self, person: Person) -> None:
        self.open(self.enroll)
        self.enroll.add_samples_to(person)

    def _show_record(self, person: Person) -> None:
        self.open(self.people)
        self.people.show_record(person)

    def _offer_first_run(self, offered: bool) -> None:
        self.buttons[self.first_run].setVisible(offered)
        self.buttons[self.first_run].setEnabled(offered)
        if offered:
            self.open(self.first_run)
        elif self.current is self.first_run:
            self.open(self.verify)

    def _lead_to(self, step: SetUpStep) -> None:
        if step is SetUpStep.CAMERAS:
            self.open(self.cameras)
        elif step is SetUpStep.ENROLMENT:
            self.open(self.enroll)
        elif step is SetUpStep.OPERATOR:
            self.open(self.settings)
            self.settings.tabs.setCurrentWidget(self.settings.accounts)
        else:
            self.open(self.settings)
            self.settings.tabs.setCurrentIndex(0)
