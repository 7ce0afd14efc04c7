"""Drawn photos of back-lit ears. All ears share one outline and a fan of main veins, so only the branching tells."""

import io

import cv2
import numpy as np
from PIL import Image

SIZE = (1024, 768)
STEP = 0.012  # of the ear's length, which runs from 0 at the base to 1 at the tip


def half_width(along):
    return 0.38 * np.sin(np.pi * (0.14 + 0.86 * np.clip(along, 0, 1))).clip(0) ** 0.75


def vein_tree(animal, side):
    """Each vein is its points as complex numbers, and its width at each."""
    rng, veins = np.random.default_rng([animal, side, 1]), []

    def grow(place, heading, width, length, depth):
        points, widths, curl, until_branch = [place], [width], 0.0, rng.uniform(0.05, 0.2)
        course = heading
        for _ in range(int(length / STEP)):
            curl = 0.7 * curl + rng.normal(0, 0.045) + 0.03 * (course - heading)
            heading += curl
            place += STEP * np.exp(1j * heading)
            if abs(place.imag) > 0.95 * half_width(place.real) or not 0 < place.real < 0.97:
                break
            width, until_branch = max(0.003, width * 0.987), until_branch - STEP
            points.append(place)
            widths.append(width)
            if until_branch < 0 and depth < 2:
                turn = rng.choice([-1, 1]) * rng.uniform(0.5, 1.2)
                grow(place, heading + turn, width * rng.uniform(0.5, 0.8), length * rng.uniform(0.15, 0.4), depth + 1)
                until_branch = rng.uniform(0.07, 0.22)
        veins.append((np.array(points), np.array(widths)))

    for fan in (-1, 0, 1):
        grow(0.01 + 0.07j * fan, 0.38 * fan + rng.normal(0, 0.1), rng.uniform(0.013, 0.019), 1.0, 0)
    return veins


def ear_photo(animal, shot, side=0, blur=None, has_veins=True, is_back_lit=True, size=SIZE):
    """JPEG bytes. Each shot has its own pose, bending, torch, exposure, blur, dirt, hair and noise."""
    rng, (width, height) = np.random.default_rng([animal, side, shot, 2]), SIZE
    length = rng.uniform(0.62, 0.95) * height
    pose, tilt = length * np.exp(2j * np.pi * rng.random()), rng.uniform(0, 0.1) * np.exp(2j * np.pi * rng.random())
    center = width / 2 + rng.uniform(-90, 90) + 1j * (height / 2 + rng.uniform(-40, 40))
    waves = rng.normal(0, 3, (4, 2)), rng.uniform(0, 6.3, 4), rng.normal(0, 0.009, (4, 2)) @ [1, 1j]

    def placed(points):
        points = np.atleast_1d(points) - 0.5
        points = points.conj() if side else points
        bent = points + np.sin(np.column_stack([points.real, points.imag]) @ waves[0].T + waves[1]) @ waves[2]
        seen = center + pose * (bent + tilt * bent.conj())
        return np.column_stack([seen.real, seen.imag])

    def layer():
        return np.zeros((height, width), np.uint8)

    def soft(pixels, radius):
        return cv2.GaussianBlur(pixels, (0, 0), radius).astype(np.float32) / 255

    def mottle(cells):
        return cv2.resize(rng.normal(size=(cells, cells)).astype(np.float32), SIZE, interpolation=cv2.INTER_CUBIC)

    along = np.linspace(0, 1, 60)
    outline = np.concatenate([along + 1j * half_width(along), (along - 1j * half_width(along))[::-1]])
    ear = cv2.fillPoly(layer(), [placed(outline).astype(np.int32)], 255)
    thumb = placed(rng.choice(outline))[0].astype(int).tolist()
    cv2.circle(ear, thumb, int(length * rng.uniform(0.04, 0.12)), 0, -1)

    blood, hair = layer(), layer()
    for points, widths in sorted(vein_tree(animal, side), key=lambda vein: vein[1][0]) if has_veins else ():
        corners, filled = (placed(points) * 8).astype(int).tolist(), rng.uniform(0.7, 1)
        for start, end, wide in zip(corners, corners[1:], widths, strict=False):
            darkness = int(255 * filled * min(1, 0.35 + wide * 45))
            cv2.line(blood, start, end, darkness, max(1, round(wide * length)), cv2.LINE_AA, 3)
    combed = rng.uniform(0, 6.3)
    for _ in range(rng.integers(40, 220)):
        heading = combed + rng.normal(0, 0.6) + rng.normal(0, 0.12) * np.arange(6)
        strand = (
            rng.choice(along)
            + 1j * rng.uniform(-0.35, 0.35)
            + np.cumsum(np.exp(1j * heading)) * rng.uniform(0.006, 0.025)
        )
        cv2.polylines(
            hair, [(placed(strand) * 8).astype(np.int32)], False, int(rng.uniform(90, 255)), 1, cv2.LINE_AA, 3
        )

    x, y = placed(rng.uniform(0.3, 0.7) + 1j * rng.uniform(-0.15, 0.15))[0]
    reach = 2 * (length * rng.uniform(0.26, 0.5)) ** 2
    torch = np.outer(np.exp(-((np.arange(height) - y) ** 2) / reach), np.exp(-((np.arange(width) - x) ** 2) / reach))
    shade = rng.uniform(0.45, 0.9) * soft(blood, rng.uniform(1, 2.2)) + 0.9 * hair / np.float32(255)
    light = soft(ear, 3) * (0.05 + torch.astype(np.float32)) * np.exp(0.15 * mottle(9) + 0.05 * mottle(45) - shade)
    colors = (
        np.float32([1, rng.uniform(0.05, 0.13), rng.uniform(0.015, 0.04)])
        if is_back_lit
        else np.float32([0.8, 0.5, 0.45])
    )
    surroundings = (rng.uniform(0.002, 0.012) if is_back_lit else 0.15) * np.exp(0.5 * mottle(12))
    linear = light[..., None] * colors * np.float32(rng.uniform(0.35, 1.7)) + surroundings[..., None]
    linear = cv2.GaussianBlur(linear, (0, 0), blur or rng.uniform(0.5, 2.2))
    pixels = cv2.resize(255 * linear.clip(0, 1) ** 0.55, size)
    pixels += rng.standard_normal(pixels.shape, np.float32) * rng.uniform(1.5, 6)
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=88)
    return file.getvalue()
