"""Bounding boxes and the array types shared by all image code."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self

if TYPE_CHECKING:
    from numpy.typing import NDArray

type Array = NDArray[Any]
type Image = NDArray[Any]
"""Height x width x 3, 8-bit BGR, unless stated otherwise."""


class Box(NamedTuple):
    """A bounding box in pixels of the displayed frame."""

    x1: float
    y1: float
    x2: float
    y2: float

    @classmethod
    def from_center(cls, x: float, y: float, width: float, height: float) -> Self:
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @property
    def width(self) -> float:
        return self.x2 - self.x1

    @property
    def height(self) -> float:
        return self.y2 - self.y1

    @property
    def area(self) -> float:
        x1, y1, x2, y2 = self
        return (x2 - x1) * (y2 - y1)

    @property
    def size(self) -> float:
        """The longer side, which does not shrink when a sign is seen at an angle."""
        x1, y1, x2, y2 = self
        return max(x2 - x1, y2 - y1)

    @property
    def center(self) -> tuple[float, float]:
        return (self.x1 + self.x2) / 2, (self.y1 + self.y2) / 2

    def expand(self, margin: float) -> Box:
        """Return the box with the fraction `margin` of its width and height added on each side."""
        factor = 1 + 2 * margin
        return Box.from_center(*self.center, self.width * factor, self.height * factor)

    def remove_margin(self, margin: float) -> Box:
        """Invert `expand`."""
        return self.expand(-margin / (1 + 2 * margin))

    def scale(self, x: float, y: float) -> Box:
        return Box(self.x1 * x, self.y1 * y, self.x2 * x, self.y2 * y)

    def translate(self, x: float, y: float) -> Box:
        return Box(self.x1 + x, self.y1 + y, self.x2 + x, self.y2 + y)

    def clip(self, width: float, height: float) -> Box:
        return Box(max(self.x1, 0), max(self.y1, 0), min(self.x2, width), min(self.y2, height))

    def to_pixels(self) -> tuple[int, int, int, int]:
        return round(self.x1), round(self.y1), round(self.x2), round(self.y2)

    def intersection_area(self, other: Box) -> float:
        x1, y1, x2, y2 = self
        left, top, right, bottom = other
        if x2 <= left or right <= x1 or y2 <= top or bottom <= y1:
            return 0
        return (min(x2, right) - max(x1, left)) * (min(y2, bottom) - max(y1, top))

    def iou(self, other: Box) -> float:
        intersection = self.intersection_area(other)
        return intersection and intersection / (self.area + other.area - intersection)
