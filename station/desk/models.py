"""The models that serve one open gallery, and its index under them."""

from station.desk import pinning
from station.desk.engine import Engine, Engines
from station.desk.index import Index
from station.gallery.gallery import Gallery


class GalleryModels:
    def __init__(self, gallery: Gallery, engines: Engines) -> None:
        self._gallery, self.engines = gallery, engines
        self._index: Index | None = None

    @property
    def engine(self) -> Engine:
        """Of the gallery's pack, which another program may have changed."""
        return self.engines[self._gallery.settings.pack]

    def index(self) -> Index:
        """The way to every decision and every template, so it is closed to models that the gallery does not pin."""
        pinning.require(self._gallery, engine := self.engine)
        if self._index is None or self._index.engine is not engine:
            self._index = Index(self._gallery, engine)
        return self._index

    def drop_erased(self) -> None:
        if self._index:
            self._index.drop_erased()

    def close(self) -> None:
        self._index = None
