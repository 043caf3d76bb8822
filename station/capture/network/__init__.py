"""Cameras that are reached by an RTSP or MJPEG address."""
