"""Random BGR shades of the colors of road signs."""

from random import Random

type Color = tuple[int, ...]


def sample_red(rng: Random) -> Color:
    """Red fades first in the sun, and is nearly black in the shade."""
    random_value = rng.random()
    if random_value < 0.07:
        level = rng.randint(90, 195)
        return level, level, rng.randint(level + 35, 245)
    if random_value < 0.2:
        level = rng.randint(25, 80)
        return level + rng.randint(0, 25), level, level + rng.randint(45, 100)
    return rng.randint(5, 60), rng.randint(5, 70), rng.randint(165, 250)


def sample_blue(rng: Random) -> Color:
    blue = rng.randint(110, 235)
    return blue, round(blue * rng.uniform(0.25, 0.65)), rng.randint(0, 45)


def sample_green(rng: Random) -> Color:
    return rng.randint(40, 110), rng.randint(100, 160), rng.randint(0, 40)


def sample_yellow(rng: Random) -> Color:
    """From lemon to the orange yellow of Polish and Swedish signs."""
    return rng.randint(0, 70), rng.randint(150, 230), rng.randint(230, 255)


def sample_fluorescent(rng: Random) -> Color:
    return rng.randint(0, 90), rng.randint(230, 255), rng.randint(175, 240)


def sample_white(rng: Random) -> Color:
    return rng.randint(225, 255), rng.randint(238, 255), rng.randint(238, 255)


def sample_black(rng: Random) -> Color:
    return (rng.randint(0, 50),) * 3


def sample_ground(rng: Random, yellow_probability: float = 0.15) -> Color:
    return sample_yellow(rng) if rng.random() < yellow_probability else sample_white(rng)


def sample_any_color(rng: Random) -> Color:
    return rng.randrange(256), rng.randrange(256), rng.randrange(256)
