"""The geography game's geometry and pictures."""

import math

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]

EARTH_RADIUS_M = 6_371_008.8
VIEW = 640
PANORAMA = (1024, 2048)
MAP = (360, 720)


def distance_m(a: tuple[float, float], b: tuple[float, float]) -> float:
    """Return the great-circle distance between two (latitude, longitude) pairs in degrees."""
    lat_a, lon_a, lat_b, lon_b = map(math.radians, (*a, *b))
    across = math.cos(lat_a) * math.cos(lat_b) * math.sin((lon_b - lon_a) / 2) ** 2
    haversine = math.sin((lat_b - lat_a) / 2) ** 2 + across
    return 2 * EARTH_RADIUS_M * math.asin(min(1, math.sqrt(haversine)))


def panorama(latitude: float, rng: np.random.Generator) -> Image:
    """Draw an equirectangular landscape: sky, a ridge, and ground that whitens near the poles."""
    height, width = PANORAMA
    angle = np.linspace(0, 2 * np.pi, width, endpoint=False)
    waves = (np.sin(k * angle + rng.uniform(0, 2 * np.pi)) / k for k in range(1, 12))
    ridge = height * (0.47 - 0.03 * np.sum(list(waves), axis=0))
    rows = np.arange(height)[:, None]
    cold = abs(latitude) / 90
    shade = 1.3 - 0.6 * rows / height
    ground = np.array([60 + 180 * cold, 130 + 110 * cold, 50 + 200 * cold]) * shade
    sky = np.array([70, 130, 220]) + np.array([260, 180, 50]) * rows / height
    palette = np.clip(np.concatenate([sky, ground]), 0, 255).astype(np.uint8)
    return np.asarray(palette.take(rows + height * (rows > ridge), axis=0))


def view(scene: Image, heading: float, fov: float) -> Image:
    """Draw what a level pinhole camera sees of the panorama."""
    height, width, _ = scene.shape
    across = np.linspace(-1, 1, VIEW, dtype=np.float32) * math.tan(math.radians(fov) / 2)
    longitude = np.arctan(across) + math.radians(heading)
    dip = np.arctan(across[:, None] / np.sqrt(1 + across**2))
    columns = (longitude / (2 * np.pi) * width).astype(np.intp) % width
    rows = ((0.5 + dip / np.pi) * (height - 1)).astype(np.intp)
    return np.asarray(scene.reshape(-1, 3).take(rows * width + columns, axis=0))


def world_map(*pins: tuple[float, float]) -> Image:
    """Draw a map of an invented world, with the first pin in red and any other in yellow."""
    height, width = MAP
    lat = np.linspace(90, -90, height, dtype=np.float32)[:, None]
    lon = np.linspace(-180, 180, width, dtype=np.float32)
    land = np.sin(lon / 29) * np.cos(lat / 17) + np.sin((lon + 2 * lat) / 41) > 0.4
    image: Image = np.array([[40, 90, 160], [110, 150, 80]], dtype=np.uint8).take(land, axis=0)
    for number, (latitude, longitude) in enumerate(pins):
        near = (lat - latitude) ** 2 + (lon - longitude) ** 2 < 9
        image[near] = (250, 220, 40) if number else (230, 40, 40)
    return image
