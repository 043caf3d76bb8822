"""The torch module behind each of this package's graphs."""

from station.pipeline.face.detector_net import DetectorNet
from station.pipeline.face.face_cnn import FaceCNN
from station.pipeline.face.inspector_net import InspectorNet
from station.pipeline.iris.iris_cnn import IrisCNN
from station.pipeline.iris.segmenter_net import SegmenterNet
from station.runtime.networks import Architecture

ARCHITECTURES = {
    "iris-segmenter": Architecture(SegmenterNet, "chances", ((1, -128, -160),)),
    "iris-cnn": Architecture(IrisCNN, "embed", ((3, 32, 256),)),
    "face-proposer": Architecture(DetectorNet, "propose", ((-72, -96, 3),)),
    "face-refiner": Architecture(DetectorNet, "refine", ((64, 64, 3),)),
    "face-inspector": Architecture(InspectorNet, "chances", ((112, 112, 3),)),
    "face-cnn": Architecture(FaceCNN, "embed", ((112, 112, 3),)),
}
