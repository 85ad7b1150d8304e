"""Data augmentation for the scene encoder: other views of the same objects."""

import torch
from jaxtyping import Bool, Float
from torch import Tensor
from torch.nn import functional

Points = Float[Tensor, "batch points 9"]  # A place, its normal squared, and a colour or -1.
Triples = Float[Tensor, "batch points 3"]

# The share of objects that get each change.
_OCCLUDED_SHARE = 0.35
_SWAPPED_AXES_SHARE = 0.12
_MIRRORED_X_SHARE = 0.5
_MIRRORED_Y_SHARE = 0.1
_COLOURLESS_SHARE = 0.4

_NEAREST_CUT_SIGMAS = 0.2  # Occlusion starts this far past the middle, or up to one sigma more.
_X_AND_Y_SWAPPED = [1, 0, 2, 4, 3, 5, 6, 7, 8]
_TURN_SPREAD_RAD = 0.05
_MOST_JITTER_M = 0.012
_NO_COLOUR = -1.0

# Standard deviations of the logarithm of a factor.
_STRETCH_SPREAD = 0.05
_SIZE_SPREAD = 0.04
_TINT_SPREAD = 0.15
_BRIGHTNESS_SPREAD = 0.2


def _sometimes(batch: int, share: float) -> Bool[Tensor, "batch 1 1"]:
    return torch.rand(batch, 1, 1) < share


def _factors(batch: int, own_spread: float, shared_spread: float) -> Float[Tensor, "batch 1 3"]:
    """Log-normal, for three axes or colour channels: a part of each one's own, and a shared one."""
    own = own_spread * torch.randn(batch, 1, 3)
    shared = shared_spread * torch.randn(batch, 1, 1)
    return torch.exp(own + shared)


def _subsampled(points: Points, count: int) -> Points:
    """Some objects lose what lies beyond a random plane, as long as `count` points remain."""
    batch = len(points)
    direction = functional.normalize(torch.randn(batch, 3, 1), dim=1)
    along = points[..., :3] @ direction
    is_occluded = _sometimes(batch, _OCCLUDED_SHARE)
    cut_sigmas = _NEAREST_CUT_SIGMAS + torch.rand(batch, 1, 1)
    cut = along.mean(1, keepdim=True) + along.std(1, keepdim=True) * cut_sigmas
    is_hidden = is_occluded & (along > cut)
    rank = torch.rand(points.shape[:2]) + is_hidden[..., 0]
    kept = rank.topk(count, largest=False, sorted=False).indices
    return points.gather(1, kept[..., None].expand(-1, -1, points.shape[2]))


def _mirrored(places: Triples) -> Triples:
    batch = len(places)
    sign_x = 1 - 2.0 * _sometimes(batch, _MIRRORED_X_SHARE)
    sign_y = 1 - 2.0 * _sometimes(batch, _MIRRORED_Y_SHARE)
    return places * torch.cat([sign_x, sign_y, torch.ones(batch, 1, 1)], dim=2)


def _turned(places: Triples) -> Triples:
    rotation = torch.exp(1j * _TURN_SPREAD_RAD * torch.randn(len(places), 1))
    plan = torch.view_as_complex(places[..., :2].contiguous()) * rotation
    return torch.cat([torch.view_as_real(plan), places[..., 2:]], dim=2)


def _jittered(places: Triples) -> Triples:
    spread_m = _MOST_JITTER_M * torch.rand(len(places), 1, 1) ** 2
    return places + spread_m * torch.randn_like(places)


def _recoloured(colours: Triples) -> Triples:
    batch = len(colours)
    tinted = colours * _factors(batch, _TINT_SPREAD, _BRIGHTNESS_SPREAD)
    is_colourless = _sometimes(batch, _COLOURLESS_SHARE) | (colours < 0)
    return torch.where(is_colourless, _NO_COLOUR, tinted)


def augmented_objects(points: Points, count: int) -> Points:
    """The objects partly hidden, stretched, mirrored, a little turned, and often without colour.

    Args:
        count: How many points each keeps.
    """
    batch = len(points)
    points = _subsampled(points, count)
    is_swapped = _sometimes(batch, _SWAPPED_AXES_SHARE)
    points = torch.where(is_swapped, points[..., _X_AND_Y_SWAPPED], points)
    places, normals, colours = points.split(3, dim=2)
    places = _mirrored(places)
    places = places * _factors(batch, _STRETCH_SPREAD, _SIZE_SPREAD)
    places = _turned(places)
    places = _jittered(places)
    return torch.cat([places, normals, _recoloured(colours)], dim=2)
