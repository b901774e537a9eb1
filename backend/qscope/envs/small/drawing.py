"""The look that the small environments share."""

from PIL import Image, ImageDraw

NIGHT = "#101827"
TILE = "#1d2940"
STONE = "#51648a"
AGENT = "#56b4e9"
GOLD = "#f5c04a"
GOOD = "#2fc79b"
BAD = "#ff7d66"

_OVERSAMPLING = 4  # Pillow draws hard edges, and shrinking smooths them


class Canvas:
    """Draws smooth shapes by their centres. It takes milliseconds, so environments keep what they draw."""

    def __init__(self, width: int, height: int) -> None:
        self._image = Image.new("RGBA", (width * _OVERSAMPLING, height * _OVERSAMPLING))
        self._draw = ImageDraw.Draw(self._image)

    @staticmethod
    def _box(x: float, y: float, width: float, height: float) -> list[float]:
        return [
            _OVERSAMPLING * edge for edge in (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        ]

    def disc(self, x: float, y: float, side: float, color: str) -> None:
        self._draw.ellipse(self._box(x, y, side, side), color)

    def ring(self, x: float, y: float, side: float, color: str) -> None:
        self._draw.ellipse(self._box(x, y, side, side), outline=color, width=2 * _OVERSAMPLING)

    def slab(self, x: float, y: float, width: float, height: float, color: str) -> None:
        corner = _OVERSAMPLING * min(8, width / 2, height / 2)
        self._draw.rounded_rectangle(self._box(x, y, width, height), corner, color)

    def coin(self, x: float, y: float, side: float) -> None:
        self.disc(x, y, side, GOLD)
        self.ring(x, y, side * 0.68, "#b9821a")

    def walker(self, x: float, y: float, side: float) -> None:
        self.disc(x, y, side, AGENT)
        for eye in (-0.12, 0.22):
            self.disc(x + eye * side, y - 0.08 * side, side * 0.28, "white")
            self.disc(x + (eye + 0.04) * side, y - 0.08 * side, side * 0.14, NIGHT)

    def sprite(self) -> Image.Image:
        """The picture, on a clear ground."""
        return self._image.reduce(_OVERSAMPLING)

    def backdrop(self) -> Image.Image:
        sprite = self.sprite()
        image = Image.new("RGB", sprite.size, NIGHT)
        image.paste(sprite, mask=sprite)
        return image


def place(image: Image.Image, sprite: Image.Image, x: float, y: float) -> None:
    image.paste(sprite, (round(x - sprite.width / 2), round(y - sprite.height / 2)), sprite)
