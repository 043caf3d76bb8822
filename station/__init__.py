"""Face and iris enrollment. The Python API is `station.desk.Desk`."""

import os

# Both libraries read these as they load. ONNX Runtime otherwise stores a device id and queues an upload, whatever
# `disable_telemetry_events` is told afterwards.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
