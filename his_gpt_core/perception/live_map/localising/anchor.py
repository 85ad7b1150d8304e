"""Where the robot really is on the live map, whatever the localiser says.

All is in the map's own frame. The localiser's word places a view there, and the geometry decides
how far to believe it.
"""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from his_gpt_core.perception.live_map.localising.registration import (
    AGREEING_SHARE,
    Facets,
    MapSurfaces,
    Rigid,
    ViewFit,
    fit_in_place,
    register,
    shift_at,
    size_m,
    twist_about,
)

NOTICEABLE_M = 0.15
MISPLACED_M = 0.5  # With more, people are put at the wrong furniture.
_MOST_UNSURE_M = 0.25  # The largest correction by a view that is mostly new to the map.
_MOST_CORRECTION_M = 0.7
# A correction surprises if it is this many times the usual one, and over this size.
_SURPRISE_RATIO = 4
_LEAST_SURPRISE_M = 0.1
_USUAL_GAIN = 0.1
_OFFSET_GAIN = 0.3  # The share of each view's correction that is kept for the next.

# How long a noticeable offset lasts, before a new or an established map follows the localiser.
_FOLLOW_NEW_S = 3.0
_FOLLOW_ESTABLISHED_S = 120.0

_CLEARLY_BETTER_SHARE = 0.3

# A sensor is at rest if one of the last few views, of all sensors, had its eye and its middle.
_SAME_EYE_M = 0.005
_SAME_MIDDLE_M = 0.5  # It varies with the points that are sampled, and with who is in the way.
_RECENT_VIEWS = 16


@dataclass(frozen=True, eq=False)
class JumpReadings:
    """A view from after a jump, fitted in two ways.

    Attributes:
        as_said: From where the localiser now says that it is. It fits if the map is right.
        by_odometry: From where it would be without the jump. It fits what was fused just before.
    """

    as_said: ViewFit
    by_odometry: ViewFit

    def is_said_right(self) -> bool | None:
        """None where the view cannot tell, as one of a bare floor cannot."""
        said, odometry = self.as_said, self.by_odometry
        if said.agrees and odometry.agrees:
            eye = said.view.eye
            is_same_place = np.linalg.norm(eye - odometry.view.eye) < NOTICEABLE_M
            if is_same_place and abs(said.share - odometry.share) < _CLEARLY_BETTER_SHARE:
                return size_m(said.T_fitted_given, eye) < size_m(odometry.T_fitted_given, eye)
            return said.agrees_since_s <= odometry.agrees_since_s
        if said.agrees or odometry.agrees:
            return said.agrees
        is_clear = abs(said.share - odometry.share) > _CLEARLY_BETTER_SHARE
        if is_clear and max(said.share, odometry.share) > AGREEING_SHARE:
            return said.share > odometry.share
        return None


class Anchor:
    """Keeps the offset, `T_true_said`: from where the localiser puts a view, to where it is.

    It is level. A view's tilt and height are corrected for that view alone.
    """

    def __init__(self) -> None:
        self.T_true_said = np.eye(4)
        self._usual_m = NOTICEABLE_M
        self._off_since_s: float | None = None
        self._recent_views: deque[tuple[list[float], list[float]]] = deque(maxlen=_RECENT_VIEWS)

    def fit(self, view: Facets, surfaces: MapSurfaces) -> ViewFit:
        """Register a view, starting from the offset. A correction that is not credible is left."""
        is_at_rest = self._note_view(view)
        view = view.moved(self.T_true_said)
        fit = register(view, surfaces, is_at_rest=is_at_rest)
        surprising_m = max(_SURPRISE_RATIO * self._usual_m, _LEAST_SURPRISE_M)
        wanted_m = size_m(fit.T_fitted_given, view.eye)
        if fit.share > AGREEING_SHARE:
            self._usual_m += _USUAL_GAIN * (wanted_m - self._usual_m)
        if wanted_m > surprising_m:
            # It is likelier that furniture has been pushed, unless the walls say the same.
            by_walls = register(view, surfaces, surfaces.is_wall)
            fit = fit_in_place(by_walls.view, surfaces, by_walls.T_fitted_given)
        most_m = _MOST_CORRECTION_M if fit.share > AGREEING_SHARE else _MOST_UNSURE_M
        if size_m(fit.T_fitted_given, view.eye) >= most_m:
            fit = fit_in_place(view, surfaces, np.eye(4))
        return fit

    def _note_view(self, view: Facets) -> bool:
        """Whether its sensor is at rest."""
        eye = view.eye.tolist()
        middle = view.centres.mean(axis=0).tolist() if len(view.centres) else eye
        is_at_rest = any(
            math.dist(eye, old_eye) < _SAME_EYE_M and math.dist(middle, old_middle) < _SAME_MIDDLE_M
            for old_eye, old_middle in self._recent_views
        )
        self._recent_views.append((eye, middle))
        return is_at_rest

    def accept(self, fit: ViewFit) -> Rigid:
        """Learn from a view that is to be fused, and give its `T_true_said`."""
        T_true_said = fit.T_fitted_given @ self.T_true_said
        eye = fit.view.eye
        shift = shift_at(eye, fit.T_fitted_given) * [1, 1, 0]
        yaw_rad = np.arctan2(fit.T_fitted_given[1, 0], fit.T_fitted_given[0, 0])
        kept = twist_about(eye, _OFFSET_GAIN * shift, np.array([0, 0, _OFFSET_GAIN * yaw_rad]))
        self.T_true_said = kept @ self.T_true_said
        return T_true_said

    def read_jump(self, view: Facets, T_new_old: Rigid, surfaces: MapSurfaces) -> JumpReadings:
        by_odometry = view.moved(self.T_true_said @ np.linalg.inv(T_new_old))
        return JumpReadings(register(view, surfaces), register(by_odometry, surfaces))

    def start_from(self, T_true_said: Rigid) -> None:
        self.T_true_said = T_true_said
        self._usual_m = NOTICEABLE_M
        self._off_since_s = None

    def should_follow(
        self, eye: Float[np.ndarray, " 3"], now_s: float, is_established: bool
    ) -> bool:
        """Whether the localiser has disagreed for so long that the map should move to suit it."""
        if size_m(self.T_true_said, eye) < NOTICEABLE_M:
            self._off_since_s = None
            return False
        if self._off_since_s is None:
            self._off_since_s = now_s
        patience_s = _FOLLOW_ESTABLISHED_S if is_established else _FOLLOW_NEW_S
        return now_s - self._off_since_s >= patience_s
