"""Exact answers: which objects of one kind a spatial relation picks."""

import numpy as np

Verdict = tuple[np.ndarray, np.ndarray]


class Relations:
    """Judges relations among boxes (N, 3) with colours (N, 3; 0 to 1), seen from `viewpoint` (3,) or None."""

    def __init__(
        self, centers: np.ndarray, sizes: np.ndarray, colors: np.ndarray, viewpoint: np.ndarray | None
    ) -> None:
        self.centers, self.sizes, self.colors, self.viewpoint = centers, sizes, colors, viewpoint
        self.low, self.high = centers - sizes / 2, centers + sizes / 2
        self.middle = (self.low.min(0) + self.high.max(0))[:2] / 2
        self.half_extent = (self.high.max(0) - self.low.min(0))[:2] / 2
        self.scale = float(np.linalg.norm(self.half_extent))

    def alone(self, kind: np.ndarray) -> dict[str, Verdict]:
        """For each relation without an anchor: which of `kind` (indices) clearly fit, and which clearly do not."""
        xy, sizes = self.centers[kind, :2], self.sizes[kind] + 1e-3
        everything = np.ones(len(kind), bool)
        verdicts = {"any": (everything, ~everything)}
        if len(kind) < 2:
            return verdicts
        verdicts |= _extremes("smallest", "largest", np.log(sizes).sum(1), 0.4)
        verdicts |= _extremes("shortest", "tallest", np.log(sizes[:, 2]), 0.2)
        verdicts |= _extremes(
            "lowest", "highest", np.minimum(self.low[kind, 2], self.centers[kind, 2]), 0.08 * self.scale
        )
        verdicts |= _extremes("darkest", "lightest", self.colors[kind].mean(1), 0.15)
        if self.scale > 1.5:
            to_corner = np.linalg.norm(self.half_extent - np.abs(xy - self.middle) - sizes[:, :2] / 2, axis=1)
            to_middle = np.linalg.norm(xy - self.middle, axis=1) / self.scale
            verdicts |= {"corner": (to_corner < 0.6, to_corner > 1.2), "central": (to_middle < 0.25, to_middle > 0.45)}
        if self.viewpoint is not None:
            sight = xy - self.viewpoint[:2]
            ahead, left = _ahead_and_left(sight, self.middle - self.viewpoint[:2])
            distance = np.linalg.norm(sight, axis=1)
            verdicts |= _extremes("nearest_to_viewer", "farthest_from_viewer", distance, 0.08 * self.scale)
            if (ahead > 0).all() and (np.argsort(left) == np.argsort(left / ahead)).all():
                margin = 0.05 * self.scale
                verdicts |= _extremes("rightmost", "leftmost", left, margin)
                if len(kind) > 2:
                    verdicts["second_from_right"] = _ranked(left, 1, margin)
                    verdicts["second_from_left"] = _ranked(-left, 1, margin)
                if len(kind) == 3:
                    verdicts["middle"] = _ranked(left, 1, margin)
        return verdicts

    def to_anchor(self, kind: np.ndarray, anchor: int) -> dict[str, Verdict]:
        """As `alone`, for the relations to one anchor."""
        offset = self.centers[kind] - self.centers[anchor]
        apart = np.abs(offset) - (self.sizes[kind] + self.sizes[anchor]) / 2
        gap, distance = np.linalg.norm(apart.clip(0), axis=1), np.linalg.norm(offset[:, :2], axis=1)
        smaller = np.minimum(self.sizes[kind], self.sizes[anchor])[:, :2] + 1e-3
        overlap = (-apart[:, :2] / smaller).clip(0, 1).prod(1)
        rise, drop = self.low[kind, 2] - self.high[anchor, 2], self.low[anchor, 2] - self.high[kind, 2]
        touch = 0.04 * self.scale
        is_over, is_aside = overlap > 0.5, overlap < 0.1
        near = ((gap < 0.13 * self.scale) & ~is_over, gap > np.maximum(0.2 * self.scale, 2 * gap.min()))
        on = (is_over & (np.abs(rise) < touch) & (offset[:, 2] > 0), is_aside | (offset[:, 2] < 0))
        verdicts = {
            "near": near,
            "on": on,
            "supporting": (is_over & (np.abs(drop) < touch) & (offset[:, 2] < 0), is_aside),
            "above": (is_over & (rise > touch), is_aside | (offset[:, 2] < 0)),
            "below": (is_over & (offset[:, 2] < 0) & (self.high[kind, 2] < self.high[anchor, 2] - touch), is_aside),
        }
        if len(kind) > 1 and not is_over.any() and (np.argsort(gap, kind="stable") == np.argsort(distance)).all():
            verdicts |= _extremes("closest", "farthest", distance, 0.08 * self.scale)
        if len(kind) > 1 and near[0].any():
            verdicts["not_near"] = near[::-1]
        if len(kind) > 1 and on[0].any():
            verdicts["not_on"] = on[::-1]
        outward = self.centers[anchor, :2] - self.middle
        if len(kind) > 1 and np.linalg.norm(outward) > max(1.0, 0.4 * self.scale):
            _, left = _ahead_and_left(offset[:, :2], outward)
            verdicts |= _extremes("facing_right", "facing_left", left, 0.2 * self.scale)
        if self.viewpoint is not None and not is_over.any():
            verdicts |= self._sides(offset[:, :2], self.centers[anchor, :2] - self.viewpoint[:2])
        return verdicts

    def between(self, kind: np.ndarray, first: int, second: int) -> dict[str, Verdict]:
        span = self.centers[second, :2] - self.centers[first, :2]
        along, aside = _ahead_and_left(self.centers[kind, :2] - self.centers[first, :2], span)
        length = np.linalg.norm(span) + 1e-6
        off_middle, aside = np.abs(along / length - 0.5), np.abs(aside) / length
        return {"between": ((off_middle < 0.35) & (aside < 0.2), (off_middle > 0.5) | (aside > 0.45))}

    def _sides(self, offset: np.ndarray, sight: np.ndarray) -> dict[str, Verdict]:
        """An object fits within 45 degrees of a side. So does a rival there, unless it is far more distant."""
        ahead, left = _ahead_and_left(offset, sight)
        distance = np.hypot(ahead, left) + 1e-6
        verdicts = {}
        for name, reach in {"left_of": left, "right_of": -left, "behind": ahead, "in_front_of": -ahead}.items():
            fits = reach / distance > 0.7
            is_far = distance > 2.2 * distance[fits].min(initial=np.inf)
            verdicts[name] = (fits & ~is_far, (reach / distance < (0.35 if fits.any() else -0.2)) | is_far)
        return verdicts


def _ahead_and_left(offset: np.ndarray, facing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, y = facing / (np.linalg.norm(facing) + 1e-9)
    return offset @ [x, y], offset @ [-y, x]


def _ranked(values: np.ndarray, rank: int, margin: float) -> Verdict:
    chosen = np.argsort(values)[rank]
    return np.arange(len(values)) == chosen, np.abs(values - values[chosen]) > margin


def _extremes(least: str, most: str, values: np.ndarray, margin: float) -> dict[str, Verdict]:
    return {least: _ranked(values, 0, margin), most: _ranked(-values, 0, margin)}
