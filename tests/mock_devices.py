"""A MOSIP scanner, an MJPEG camera and an RTSP camera, each on a free port of the loopback interface."""

import base64
import hashlib
import io
import itertools
import json
import re
import struct
import threading
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler

import PIL.Image
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from station.capture.images import face_record, iris_record
from station.domain.traits import Trait

FRAME_SECONDS = 0.02
USER, PASSWORD = "viewer", "p@ss/w#rd:1 ü"


def until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def jpeg(pixels, **options):
    PIL.Image.fromarray(pixels).save(buffer := io.BytesIO(), "JPEG", **options)
    return buffer.getvalue()


@contextmanager
def serving(handler, device):
    class Server(ThreadingHTTPServer):
        def handle_error(self, *_):
            """A client may hang up at any time."""

    with Server(("127.0.0.1", 0), handler) as server:
        server.device, device.port, device.closed = device, server.server_port, threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield device
        finally:
            device.closed.set()
            server.shutdown()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def stream(self, pictures):
        self.answer(200, Content_Type="multipart/x-mixed-replace; boundary=--next")
        for picture in pictures:
            self.wfile.write(b"--next\r\nContent-Type:image/jpeg\r\n\r\n" + picture + b"\r\n")
            if self.server.device.closed.wait(FRAME_SECONDS):
                return


def base64url(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


@cache
def _key(name, bits):
    return rsa.generate_private_key(65537, bits)


class Signer:
    """It signs by RFC 7515 itself, apart from the library with which the station checks."""

    def __init__(self, name="device", days=30, bits=2048):
        self.key, now = _key(name, bits), datetime.now(UTC)
        subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
        dates = now - timedelta(60), now + timedelta(days)
        builder = x509.CertificateBuilder(subject, subject, self.key.public_key(), x509.random_serial_number(), *dates)
        self.certificate = builder.sign(self.key, hashes.SHA256()).public_bytes(serialization.Encoding.DER)
        self.fingerprint = hashlib.sha256(self.certificate).hexdigest()

    def sign(self, content, algorithm="RS256"):
        header = {"alg": algorithm, "typ": "JWT", "x5c": [base64.b64encode(self.certificate).decode()]}
        signed = ".".join(base64url(json.dumps(part).encode()) for part in (header, content))
        return f"{signed}.{base64url(self.key.sign(signed.encode(), padding.PKCS1v15(), hashes.SHA256()))}"


class MockScanner:
    """`picture(trait)` is what it sees, or None. `info` and `data` overrule fields, and `edit` the whole answer."""

    def __init__(self, picture, modality="Iris", subtype="Double"):
        self.picture, self.modality, self.subtype, self.signer = picture, modality, subtype, Signer()
        self.registered, self.streams, self.info, self.data, self.requests = True, True, {}, {}, []
        self.edit = lambda answer: answer

    def described(self):
        identity = {"serialNo": "SN1", "make": "Mock", "model": "M", "type": self.modality}
        sign = self.signer.sign if self.registered else lambda content: base64url(json.dumps(content).encode())
        info = {
            "deviceId": "7",
            "deviceCode": "SN1",
            "digitalId": sign(identity | {"deviceSubType": self.subtype}),
            "purpose": "Registration" if self.registered else "",
            "env": "Staging",
            "specVersion": ["0.9.5"],
        }
        return [{"error": {"errorCode": "106"}}, {"deviceInfo": sign(info | self.info), "error": {"errorCode": "0"}}]

    def captured(self, request):
        self.requests.append(request)
        (wanted,) = request["bio"]
        return self.edit({"biometrics": [self._block(request, side) for side in wanted["bioSubType"] or [None]]})

    def _block(self, request, side):
        trait = Trait(side.lower()) if side else Trait.FACE
        if (pixels := self.picture(trait)) is None:
            return {"data": "", "error": {"errorCode": "101", "errorInfo": "Unable to detect a biometric object"}}
        data = {
            "bioType": self.modality,
            "bioSubType": side,
            "deviceCode": "SN1",
            "bioValue": base64url(iris_record(pixels, trait) if side else face_record(pixels)),
            "transactionId": request["transactionId"],
            "timestamp": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        }
        return {"data": self.signer.sign(data | self.data), "error": {"errorCode": "0", "errorInfo": "Success"}}


class ScannerHandler(Handler):
    def _body(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def _json(self, content):
        self.answer(200, content if isinstance(content, bytes) else json.dumps(content).encode())

    def do_MOSIPDISC(self):
        assert (self.path, self._body()) == ("/device", {"type": "Biometric Device"})
        self._json([{"deviceId": "7", "deviceStatus": "Ready"}])

    def do_MOSIPDINFO(self):
        assert self.path == "/info"
        self._json(self.server.device.described())

    def do_STREAM(self):
        assert (self.path, self._body()["deviceId"]) == ("/stream", "7")
        if self.server.device.streams:
            PIL.Image.new("L", (32, 24), 200).save(preview := io.BytesIO(), "JPEG")
            self.stream(itertools.repeat(preview.getvalue()))
        else:
            self._json({"error": {"errorCode": "202", "errorInfo": "No Device Connected."}})

    def do_RCAPTURE(self):
        assert self.path == "/capture"
        self._json(self.server.device.captured(self._body()))


def _is_basic(header):
    return header == "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()


def _is_digest(header):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    given = dict(re.findall(r'(\w+)="([^"]*)"', header))
    return given.get("response") == md5(md5(USER, "camera", PASSWORD), "1", md5("GET", given.get("uri", "")))


class MjpegHandler(Handler):
    """Its device has `pictures`, and a `scheme` of Basic or Digest."""

    def do_GET(self):
        device = self.server.device
        if not {"Basic": _is_basic, "Digest": _is_digest}[device.scheme](self.headers.get("Authorization", "")):
            self.answer(401, WWW_Authenticate=f'{device.scheme} realm="camera", nonce="1"')
        elif self.path.startswith("/video"):
            self.stream(device.pictures)
        else:
            self.answer(302, Location="/video")


class RtspHandler(StreamRequestHandler):
    """Sends its device's `pictures` as RTP/JPEG (RFC 2435) inside the connection."""

    def handle(self):
        while line := self.rfile.readline().decode():
            lines = iter(lambda: self.rfile.readline().decode().strip(), "")
            method, headers = line.split()[0], dict(header.split(": ", 1) for header in lines)
            status, more, body = "200 OK", "Session: 1", ""
            if not _is_basic(headers.get("Authorization")):
                status, more = "401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"'
            elif method == "DESCRIBE":
                body = "v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 26\r\na=control:video\r\n"
            elif method == "SETUP":
                more += "\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1"
            head = f"RTSP/1.0 {status}\r\nCSeq: {headers['CSeq']}\r\n{more}\r\nContent-Length: {len(body)}"
            self.wfile.write(f"{head}\r\n\r\n{body}".encode())
            if (method, status) == ("PLAY", "200 OK"):
                with suppress(OSError):
                    self._play()
                return

    def _play(self):
        for number, picture in enumerate(self.server.device.pictures):
            width, height = PIL.Image.open(io.BytesIO(picture)).size
            scan = picture[picture.index(b"\xff\xda") + 14 :]
            # One packet a picture: payload type 26 with the marker bit, 4:2:0, and the tables of quality 75.
            rtp = struct.pack(">BBHII", 0x80, 0x80 | 26, number % 2**16, number * 3600, 1)
            packet = rtp + struct.pack(">I4B", 0, 1, 75, width // 8, height // 8) + scan
            self.wfile.write(b"$\0" + struct.pack(">H", len(packet)) + packet)
            if self.server.device.closed.wait(FRAME_SECONDS):
                return
