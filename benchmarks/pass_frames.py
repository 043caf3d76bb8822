"""How often a pass's QR code is read from simulated 720p frames, 6 cm wide at 30 cm and tilted by 15°."""

import os
import time

import cv2
import numpy as np

from station.capture import qr

WIDTH, HEIGHT = 1280, 720
CODE_CM, DISTANCE_CM, TILT = 6, 30, np.radians(15)
QUIET_MODULES = 4
# The paper is drawn with so many pixels to a module, and each of the sensor's pixels averages so many points a side.
FINENESS, POINTS = 8, 3
INK, PAPER, WALL, NOISE, JPEG_QUALITY = 40, 210, 128, 3, 80
PASS_BYTES, FRAMES = 382, 50


def held_up(picture, random, diagonal_degrees, blur):
    """A webcam's frame. The code leans about a random axis, and is also turned by 15° in its plane.

    `blur` is the deviation of the lens's Gaussian blur, in pixels.
    """
    focal = np.hypot(WIDTH, HEIGHT) / 2 / np.tan(np.radians(diagonal_degrees / 2))
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    half_side = CODE_CM / 2 * len(picture) / (len(picture) - 2 * QUIET_MODULES)
    axis = random.uniform(0, 2 * np.pi)
    lean = cv2.Rodrigues(TILT * np.array([np.cos(axis), np.sin(axis), 0]))[0]
    turn = cv2.Rodrigues(TILT * np.array([0.0, 0, random.choice([-1, 1])]))[0]
    corners = half_side * square @ (lean @ turn)[:, :2].T + [*random.uniform(-3, 3, 2), DISTANCE_CM]
    seen = POINTS * (focal * corners[:, :2] / corners[:, 2:] + [WIDTH / 2, HEIGHT / 2])
    paper = np.where(picture, PAPER, INK).astype(np.uint8).repeat(FINENESS, 0).repeat(FINENESS, 1)
    view = cv2.getPerspectiveTransform(np.float32((square + 1) / 2 * len(paper)), np.float32(seen))
    fine = cv2.warpPerspective(paper, view, (POINTS * WIDTH, POINTS * HEIGHT), borderValue=WALL)
    frame = cv2.GaussianBlur(cv2.resize(fine, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA), (0, 0), blur)
    noisy = (frame + NOISE * random.standard_normal(frame.shape, np.float32)).clip(0, 255).astype(np.uint8)
    return cv2.imdecode(cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1], cv2.IMREAD_COLOR)


def main():
    random, blurs, seconds = np.random.default_rng(0), (0.7, 1.0, 1.3), []
    print("| diagonal field of view |", " | ".join(f"blur of {blur} pixels" for blur in blurs), "|")
    for degrees in (60, 78, 90):
        cells = []
        for blur in blurs:
            read = 0
            for _ in range(FRAMES):
                box = os.urandom(PASS_BYTES)
                frame, started = held_up(qr.to_picture(box), random, degrees, blur), time.process_time()
                read += qr.from_frame(frame) == box
                seconds.append(time.process_time() - started)
            cells.append(f"{read} of {FRAMES}")
        print(f"| {degrees}° |", " | ".join(cells), "|", flush=True)
    print(f"A frame takes {np.median(seconds) * 1000:.0f} ms of CPU time, and at most {max(seconds) * 1000:.0f} ms.")


if __name__ == "__main__":
    main()
