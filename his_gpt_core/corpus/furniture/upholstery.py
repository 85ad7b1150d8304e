"""The parts of sofas and beds."""

from __future__ import annotations

from dataclasses import dataclass

from numpy.random import Generator

from his_gpt_core.corpus.furniture.palette import Colour, dark, fabric
from his_gpt_core.corpus.furniture.shape import (
    ORIGIN,
    SIDES,
    ColouredMesh,
    box,
    centred_steps,
    padded,
)
from his_gpt_core.corpus.furniture.supports import LEG_OVERLAP_M, legs

SOFA_ROUNDNESS = (0.05, 0.45)
SOFA_FEET_HEIGHT_M = 0.02  # Half of all sofas have feet, and half have legs.
SOFA_LEG_HEIGHT_M = (0.05, 0.22)
SOFA_SEAT_HEIGHT_M = (0.38, 0.48)
SOFA_BASE_NARROWER_M = 0.04
SOFA_BASE_SHALLOWER_M = 0.06
SOFA_BASE_BELOW_SEAT_M = 0.1
SOFA_BACK_THICKNESS_M = (0.12, 0.26)
SOFA_BACK_HEIGHT_SHARE = (0.8, 1)

ARMLESS_CHANCE = 0.15
ARM_MIN_WIDTH_M = 0.06
ARM_MAX_WIDTH_M = 0.28
ARM_MAX_WIDTH_SHARE = 0.2
ARM_RISE_M = (0.08, 0.35)  # Above the seat.

CUSHION_WIDTH_M = (0.6, 1.1)
CUSHION_THICKNESS_M = 0.16
SEAT_CUSHION_OVERSIZE = 1.03  # So that neighbours overlap.
BACK_CUSHION_OFFSET_M = 0.07  # From the frame to the cushion's middle.
BACK_CUSHION_SLOPE = (0.05, 0.35)


@dataclass(frozen=True, eq=False)
class SofaDesign:
    """What the parts of one sofa share, in metres. `lift` is the gap beneath it."""

    w: float
    d: float
    h: float
    cloth: Colour
    roundness: float
    lift: float
    seat_height: float
    back_thickness: float
    arm_width: float

    @classmethod
    def draw(cls, rng: Generator, w: float, d: float, h: float) -> SofaDesign:
        """A random design of this size."""
        cloth = fabric(rng)
        roundness = rng.uniform(*SOFA_ROUNDNESS)
        lift = rng.choice([SOFA_FEET_HEIGHT_M, rng.uniform(*SOFA_LEG_HEIGHT_M)])
        seat_height = rng.uniform(*SOFA_SEAT_HEIGHT_M)
        back_thickness = rng.uniform(*SOFA_BACK_THICKNESS_M)
        widest_arm = min(ARM_MAX_WIDTH_M, ARM_MAX_WIDTH_SHARE * w)
        is_armless = rng.random() < ARMLESS_CHANCE
        arm_width = 0.0 if is_armless else rng.uniform(ARM_MIN_WIDTH_M, widest_arm)
        return cls(w, d, h, cloth, roundness, lift, seat_height, back_thickness, arm_width)

    def base(self, rng: Generator) -> list[ColouredMesh]:
        """The legs, and the box under the seat cushions."""
        height = self.seat_height - self.lift - SOFA_BASE_BELOW_SEAT_M
        size = (self.w - SOFA_BASE_NARROWER_M, self.d - SOFA_BASE_SHALLOWER_M, height)
        feet = legs(rng, self.w, self.d, self.lift, dark(rng))
        return [*feet, box(size, (0, 0, self.lift), self.cloth)]

    def back_and_arms(self, rng: Generator) -> list[ColouredMesh]:
        """The arms, if there are any, are never higher than the back."""
        back_top = self.h * rng.uniform(*SOFA_BACK_HEIGHT_SHARE)
        back_size = (self.w, self.back_thickness, back_top - self.lift)
        back_y = (self.d - self.back_thickness) / 2
        parts = [padded(back_size, (0, back_y, self.lift), self.cloth, self.roundness / 2)]

        arm_top = min(back_top, self.seat_height + rng.uniform(*ARM_RISE_M))
        if self.arm_width:
            arm_size = (self.arm_width, self.d, arm_top - self.lift)
            for side in SIDES:
                at = (side * (self.w - self.arm_width) / 2, 0, self.lift)
                parts.append(padded(arm_size, at, self.cloth, self.roundness))
        return parts

    def cushions(self, rng: Generator) -> list[ColouredMesh]:
        """A seat cushion and a back cushion for each place between the arms."""
        between_arms = self.w - 2 * self.arm_width
        places = max(1, round(between_arms / rng.uniform(*CUSHION_WIDTH_M)))
        width = between_arms / places
        slope = rng.uniform(*BACK_CUSHION_SLOPE)

        seat_depth = self.d - self.back_thickness
        seat_size = (width * SEAT_CUSHION_OVERSIZE, seat_depth, CUSHION_THICKNESS_M)
        back_size = (width, CUSHION_THICKNESS_M, self.h - self.seat_height)
        back_y = self.d / 2 - self.back_thickness - BACK_CUSHION_OFFSET_M
        parts = []
        for x in centred_steps(places) * width:
            seat_at = (x, -self.back_thickness / 2, self.seat_height - CUSHION_THICKNESS_M)
            seat = padded(seat_size, seat_at, self.cloth, self.roundness)
            back = padded(back_size, (x, back_y, self.seat_height), self.cloth, self.roundness)
            parts += [seat, back.leaning(slope)]
        return parts


CHAISE_OVERLAP_M = 0.1  # With the main sofa.
CHAISE_HEIGHT_M = 0.4
CHAISE_LIFT_M = 0.04
CHAISE_ROUNDNESS = 0.15
CHAISE_BACK_THICKNESS_M = 0.25
CHAISE_BACK_SHORTER_M = 0.05  # Than the sofa.


def chaise(w: float, d: float, main_depth: float, side: int, cloth: Colour) -> ColouredMesh:
    """The seat that runs forwards from one end of a corner sofa, as wide as that is deep."""
    size = (main_depth, d - main_depth + CHAISE_OVERLAP_M, CHAISE_HEIGHT_M)
    at = (side * (w - main_depth) / 2, CHAISE_OVERLAP_M / 2 - main_depth / 2, CHAISE_LIFT_M)
    return padded(size, at, cloth, CHAISE_ROUNDNESS)


def chaise_back(w: float, d: float, h: float, side: int, cloth: Colour) -> ColouredMesh:
    """A backrest along the chaise's outer side."""
    size = (CHAISE_BACK_THICKNESS_M, d, h - CHAISE_BACK_SHORTER_M)
    at = (side * (w - CHAISE_BACK_THICKNESS_M) / 2, 0, CHAISE_LIFT_M)
    return padded(size, at, cloth, CHAISE_ROUNDNESS)


# In the parts of a bed, `top` is the height of the mattress's upper side.
BED_LEG_HEIGHT_M = (0.08, 0.2)
BED_FRAME_BELOW_TOP_M = 0.18


def bed_frame(rng: Generator, w: float, d: float, top: float, colour: Colour) -> list[ColouredMesh]:
    """A box, as often on the floor as on legs."""
    lift = rng.choice([0.0, rng.uniform(*BED_LEG_HEIGHT_M)])
    frame = box((w, d, top - BED_FRAME_BELOW_TOP_M - lift), (0, 0, lift), colour)
    return [*legs(rng, w, d, lift + LEG_OVERLAP_M, colour), frame]


MATTRESS_NARROWER_M = 0.04
MATTRESS_SHORTER_M = 0.08
MATTRESS_THICKNESS_M = 0.22
MATTRESS_ROUNDNESS = 0.12


def mattress(w: float, d: float, top: float, colour: Colour) -> ColouredMesh:
    size = (w - MATTRESS_NARROWER_M, d - MATTRESS_SHORTER_M, MATTRESS_THICKNESS_M)
    return padded(size, (0, 0, top - MATTRESS_THICKNESS_M), colour, MATTRESS_ROUNDNESS)


DUVET_DROP_M = (0.12, 0.38)  # How far it hangs down the sides.
DUVET_LENGTH_SHARE = (0.55, 0.8)
DUVET_WIDER_M = 0.06
DUVET_THICKNESS_M = 0.04
DUVET_ROUNDNESS = 0.2


def duvet(rng: Generator, w: float, d: float, top: float, colour: Colour) -> ColouredMesh:
    """It covers the foot of the bed, which is at the front."""
    drop = rng.uniform(*DUVET_DROP_M)
    length = d * rng.uniform(*DUVET_LENGTH_SHARE)
    at = (0, (length - d) / 2, top + DUVET_THICKNESS_M - drop)
    return padded((w + DUVET_WIDER_M, length, drop), at, colour, DUVET_ROUNDNESS)


HEADBOARD_CHANCE = 0.85
HEADBOARD_THICKNESS_M = (0.04, 0.12)
HEADBOARD_MIN_RISE_M = 0.1
FOOTBOARD_CHANCE = 0.2
FOOTBOARD_THICKNESS_M = 0.04
FOOTBOARD_RISE_M = (0, 0.2)


def bed_boards(
    rng: Generator, w: float, d: float, h: float, top: float, colour: Colour
) -> list[ColouredMesh]:
    """A headboard, a footboard, both or neither."""
    boards = []
    if rng.random() < HEADBOARD_CHANCE:
        thickness = rng.uniform(*HEADBOARD_THICKNESS_M)
        height = max(h, top + HEADBOARD_MIN_RISE_M)
        boards.append(box((w, thickness, height), (0, d / 2, 0), colour))
    if rng.random() < FOOTBOARD_CHANCE:
        height = top + rng.uniform(*FOOTBOARD_RISE_M)
        boards.append(box((w, FOOTBOARD_THICKNESS_M, height), (0, -d / 2, 0), colour))
    return boards


DOUBLE_BED_MIN_WIDTH_M = 1.25
PILLOW_WIDTH_M = 0.62
PILLOW_DEPTH_M = 0.4
PILLOW_THICKNESS_M = (0.12, 0.3)
PILLOW_ROUNDNESS = 0.6
PILLOW_FROM_HEAD_M = 0.3
PILLOW_SUNK_M = 0.03
PILLOW_TURN_STD_RAD = 0.1


def pillows(rng: Generator, w: float, d: float, top: float, colour: Colour) -> list[ColouredMesh]:
    """One on a single bed, and two on a double."""
    places = (0.0,) if w < DOUBLE_BED_MIN_WIDTH_M else (-w / 4, w / 4)
    parts = []
    for x in places:
        size = (PILLOW_WIDTH_M, PILLOW_DEPTH_M, rng.uniform(*PILLOW_THICKNESS_M))
        pillow = padded(size, ORIGIN, colour, PILLOW_ROUNDNESS)
        at = (x, d / 2 - PILLOW_FROM_HEAD_M, top - PILLOW_SUNK_M)
        parts.append(pillow.moved(at, rng.normal(0, PILLOW_TURN_STD_RAD)))
    return parts
