"""What environments do not say about themselves: names for actions and features, and a summary."""

from typing import NamedTuple


class Notes(NamedTuple):
    description: str = ""
    actions: tuple[str, ...] = ()
    features: tuple[str, ...] = ()


_FROZEN_LAKE = Notes("Cross slippery ice to the goal without falling in.", ("left", "down", "right", "up"))
_CLIFF = Notes("Walk to the goal along the edge of a cliff.", ("up", "right", "down", "left"))

NOTES = {
    "CartPole": Notes(
        "Balance a pole by pushing its cart.",
        ("push left", "push right"),
        ("cart position", "cart velocity", "pole angle", "pole angular velocity"),
    ),
    "Acrobot": Notes(
        "Swing a two-link chain above the line.",
        ("torque −1", "no torque", "torque +1"),
        ("cos θ₁", "sin θ₁", "cos θ₂", "sin θ₂", "θ₁ velocity", "θ₂ velocity"),
    ),
    "MountainCar": Notes(
        "Rock a weak car back and forth until it climbs the hill.",
        ("drive left", "coast", "drive right"),
        ("position", "velocity"),
    ),
    "MountainCarContinuous": Notes(
        "Climb the hill with a throttle, on little fuel.", (), ("position", "velocity")
    ),
    "Pendulum": Notes("Swing a pendulum up and hold it there.", (), ("cos θ", "sin θ", "angular velocity")),
    "LunarLander": Notes(
        "Land softly between the flags.",
        ("coast", "left engine", "main engine", "right engine"),
        ("x", "y", "x velocity", "y velocity", "angle", "angular velocity", "left leg", "right leg"),
    ),
    "CarRacing": Notes("Drive a lap, from pixels.", ("coast", "steer right", "steer left", "gas", "brake")),
    "FrozenLake": _FROZEN_LAKE,
    "FrozenLake8x8": _FROZEN_LAKE,
    "CliffWalking": _CLIFF,
    "CliffWalkingSlippery": _CLIFF,
    "Taxi": Notes(
        "Fetch a passenger and drive them to their hotel.",
        ("south", "north", "east", "west", "pick up", "drop off"),
    ),
    "Blackjack": Notes(
        "Get nearer to 21 than the dealer.", ("stick", "hit"), ("player's sum", "dealer's card", "usable ace")
    ),
    "Catch": Notes(
        "Catch ten balls with a paddle that is too slow to chase them.",
        ("left", "stay", "right"),
        ("paddle x", "ball x", "ball height", "ball velocity"),
    ),
    "NoisyMaze": Notes(
        "Find the coin, while every step wins or loses a random amount.",
        ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"),
    ),
    "Gamble": Notes("Take five coins, or bet them on an even chance of none and ten.", ("take", "bet")),
    "Bridge": Notes(
        "Cross a river on pairs of stones, of which only one holds.", ("upper stone", "lower stone")
    ),
}
