# SPDX-License-Identifier: LGPL-2.1-or-later
"""Films a sphere through fisheyes with a black rim, and judges what is stitched from them."""

import cv2
import numpy as np
from rigs import Camera, film, turn


def film_circle(sphere, rotation, degrees, side=400, radius=194, shift=(0, 0)):
    """An equidistant fisheye with that field of view, in a black rim."""
    camera = Camera(rotation, radius / np.radians(degrees / 2), (side, side), lens="fisheye")
    distance = np.hypot(*np.moveaxis(camera.get_pixels() - camera.centre, -1, 0))
    frame = np.uint8(film(sphere, camera) * ((radius - distance) / 3).clip(0, 1)[..., None])
    return np.roll(frame, shift, axis=(1, 0))


def film_360(sphere, degrees=195, roll=0, front=None):
    front = turn() if front is None else front
    back = front @ turn(181, -1, roll + 0.7)
    return film_circle(sphere, front, degrees, shift=(3, -2)), film_circle(sphere, back, degrees)


def measure_sphere(frame, sphere):
    """The correlation of a whole sphere's detail with the scene's, in its worst twelfth."""
    assert frame.shape[1] == 2 * frame.shape[0]
    pictures = frame, cv2.resize(sphere.picture, frame.shape[1::-1], interpolation=cv2.INTER_AREA)
    a, b = (
        cv2.GaussianBlur(np.float32(p[len(p) // 6 : -len(p) // 6, :, 1]), (0, 0), 2.5)
        for p in pictures
    )
    parts = zip(np.array_split(a, 12, axis=1), np.array_split(b, 12, axis=1), strict=True)
    return min(np.corrcoef(p.ravel(), q.ravel())[0, 1] for p, q in parts)
