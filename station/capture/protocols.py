"""The devices that speak HTTP or RTSP, gathered so that `loading` can put off their libraries."""

from station.capture.mosip.scanner import MosipScanner
from station.capture.mosip.service import discover
from station.capture.network.mjpeg import MjpegCamera
from station.capture.network.rtsp import RtspCamera

__all__ = ["MjpegCamera", "MosipScanner", "RtspCamera", "discover"]
