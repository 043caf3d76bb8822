"""Part of a pack's calibration: where the embeddings of ruined faces gather, and how near a sound face may come."""

from dataclasses import replace

import numpy as np
from sklearn.cluster import KMeans

from station.domain.traits import Trait
from station.pipeline.face.align import aligned
from station.pipeline.face.identity import Ruins, most_closeness
from station.pipeline.face.reader import FaceReader
from station.runtime.model_files import RUINS as FILE
from station.runtime.model_files import ModelFiles
from station.support.arrays import Array
from station.synthetic.people import CAST
from station.training.face_flaws import RUINS, ruined
from station.training.face_labels import labelled_faces
from station.training.loop import RecipeFolders, log

PEOPLE, CENTRES = 400, 5
# No centre may stand for fewer people than this, so that none tells of anybody.
LEAST_PEOPLE = 25
SOUND_PEOPLE = 1500
SOUND_REFUSED = 0.01
# The demo's drawn faces must pass too, which loosens a few centres.
_DRAWN_SHOTS, _DRAWN_MARGIN = 12, 1.15


def measure_ruins(space: RecipeFolders, pack: str) -> None:
    reader, faces = FaceReader(ModelFiles(space.models), pack), labelled_faces(space, "train-face")
    random = np.random.default_rng(0)
    frontal = np.flatnonzero(np.char.find(faces["paths"], "/profile/") < 0)
    one_each = frontal[np.unique(faces["people"][frontal], return_index=True)[1]]

    def some(count: int) -> Array:
        return np.asarray(faces["crops"][random.choice(one_each, count, replace=False)])

    causes, centres = [], []
    for cause in RUINS:
        embeddings = np.concatenate([reader.features(ruined(random, crop, cause)) for crop in some(PEOPLE)])
        clusters = KMeans(CENTRES, n_init=4, random_state=0).fit(embeddings)
        for centre in clusters.cluster_centers_[np.bincount(clusters.labels_) >= LEAST_PEOPLE]:
            causes.append(cause)
            centres.append(centre)
    sound = np.concatenate([reader.features(crop) for crop in some(SOUND_PEOPLE)])
    unseen = np.concatenate([reader.features(crop) for crop in labelled_faces(space, "validation")["crops"]])
    unlimited = Ruins(causes, np.array(centres), sound.mean(axis=0), np.ones(len(causes)))
    limit = max(np.quantile(unlimited.closeness(each).max(axis=1), 1 - SOUND_REFUSED) for each in (sound, unseen))
    log.info("%d centres of ruined faces, with the limit %.3f", len(centres), limit)
    shots = (person.photograph(Trait.FACE, shot) for person in CAST for shot in range(_DRAWN_SHOTS))
    crops = (aligned(shot, reader.detect(shot)[0]) for shot in shots)
    drawn = unlimited.closeness(np.concatenate(list(map(reader.features, crops)))).max(axis=0)
    limits = np.maximum(limit, _DRAWN_MARGIN * drawn / [most_closeness(cause) for cause in causes])
    replace(unlimited, limits=limits).save(space.models / FILE.format(pack=pack))
