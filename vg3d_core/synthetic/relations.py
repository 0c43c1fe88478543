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
        volume, length = np.log(sizes).sum(1), np.log(sizes[:, :2].max(1))
        height = np.minimum(self.low[kind, 2], self.centers[kind, 2])
        verdicts |= _extremes("smallest", "largest", volume, 0.4)
        verdicts |= _extremes("shortest", "tallest", np.log(sizes[:, 2]), 0.2)
        verdicts |= _extremes("narrowest", "longest", length, 0.25)
        verdicts |= _extremes("lowest", "highest", height, 0.08 * self.scale)
        verdicts |= _extremes("darkest", "lightest", self.colors[kind].mean(1), 0.15)
        elongation, flatness = sizes[:, :2].max(1) / sizes[:, :2].min(1), np.exp(length) / sizes[:, 2]
        verdicts["oblong"] = (elongation > 1.7, elongation < 1.2)
        verdicts["square"] = verdicts["oblong"][::-1]
        verdicts["flat"] = (flatness > 3.5, flatness < 1.8)
        if len(kind) > 2:
            to_kin = np.sort(np.linalg.norm(xy[:, None] - xy, axis=2), axis=1)[:, 1]
            verdicts["isolated"] = _ranked(-np.log(to_kin + 1e-3), 0, 0.8)
            verdicts["second_largest"] = _ranked(-volume, 1, 0.4)
            verdicts["medium" if len(kind) == 3 else "second_smallest"] = _ranked(volume, 1, 0.4)
            verdicts["second_tallest"] = _ranked(-np.log(sizes[:, 2]), 1, 0.2)
        for rank in range(1, min(len(kind) - 1, 3)):
            verdicts[f"{rank}_from_bottom"] = _ranked(height, rank, 0.06 * self.scale)
            verdicts[f"{rank}_from_top"] = _ranked(-height, rank, 0.06 * self.scale)
        if len(kind) == 3:
            spans = np.linalg.norm(xy - np.roll(xy, 1, axis=0), axis=1)
            if spans.sum() < 2.15 * spans.max() and spans.min() > 0.2 * spans.max():
                is_middle = np.arange(3) == (spans.argmax() + 1) % 3
                verdicts["middle"] = (is_middle, ~is_middle)
        if self.scale > 1.5:
            to_corner = np.linalg.norm(self.half_extent - np.abs(xy - self.middle) - sizes[:, :2] / 2, axis=1)
            to_middle = np.linalg.norm(xy - self.middle, axis=1) / self.scale
            verdicts |= {"corner": (to_corner < 0.6, to_corner > 1.2), "central": (to_middle < 0.25, to_middle > 0.45)}
        if self.viewpoint is not None:
            verdicts |= self.seen_from(kind, self.viewpoint[:2], self.middle)
            distance = np.linalg.norm(xy - self.viewpoint[:2], axis=1)
            verdicts |= _extremes("nearest_to_viewer", "farthest_from_viewer", distance, 0.08 * self.scale)
            for rank in range(1, min(len(kind) - 1, 3)):
                verdicts[f"{rank}_from_viewer"] = _ranked(distance, rank, 0.08 * self.scale)
        return verdicts

    def seen_from(self, kind: np.ndarray, eye: np.ndarray, toward: np.ndarray) -> dict[str, Verdict]:
        """As `alone`, for the order from left to right of someone at `eye` (2,) who looks `toward` (2,)."""
        ahead, left = _ahead_and_left(self.centers[kind, :2] - eye, toward - eye)
        if len(kind) < 2 or (ahead <= 0).any() or (np.argsort(left) != np.argsort(left / ahead)).any():
            return {}
        margin = 0.05 * self.scale
        verdicts = _extremes("rightmost", "leftmost", left, margin)
        for rank in range(1, min(len(kind) - 1, 5)):
            verdicts[f"{rank}_from_right"] = _ranked(left, rank, margin)
            verdicts[f"{rank}_from_left"] = _ranked(-left, rank, margin)
        if len(kind) in (3, 5):
            verdicts["middle"] = _ranked(left, len(kind) // 2, margin)
        return verdicts

    def facing(self, kind: np.ndarray, anchor: int, away: bool) -> dict[str, Verdict]:
        """As `seen_from`, for someone who faces an anchor at the scene's edge from across it, or stands at it."""
        outward = self.centers[anchor, :2] - self.middle
        if np.linalg.norm(outward / self.half_extent) < 0.6:
            return {}
        is_flat = self.sizes[anchor, :2].max() > 3 * self.sizes[anchor, :2].min()
        normal = np.eye(2)[self.sizes[anchor, :2].argmin()] * np.sign(outward) if is_flat else outward
        by_line, by_normal = (
            self.seen_from(kind, self.middle + (1 if away else -1) * 1e3 * direction, self.middle)
            for direction in (outward, normal)
        )
        agreed = by_line.keys() & by_normal.keys()
        return {name: by_line[name] for name in sorted(agreed) if (by_line[name][0] == by_normal[name][0]).all()}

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
        verdicts["against"] = ((gap < 0.03 * self.scale) & ~is_over, gap > 0.12 * self.scale)
        is_within = (np.abs(offset) + self.sizes[kind] / 3 < self.sizes[anchor] / 2).all(1)
        verdicts["inside"] = (is_within, gap > 0.03 * self.scale)
        if len(kind) > 1:
            taller = np.log((self.sizes[kind, 2] + 1e-3) / (self.sizes[anchor, 2] + 1e-3))
            larger = np.log((self.sizes[kind] + 1e-3) / (self.sizes[anchor] + 1e-3)).sum(1)
            verdicts |= {"taller_than": (taller > 0.15, taller < -0.15), "larger_than": (larger > 0.4, larger < -0.4)}
            verdicts |= {"shorter_than": verdicts["taller_than"][::-1], "smaller_than": verdicts["larger_than"][::-1]}
        if len(kind) > 1 and not is_over.any() and (np.argsort(gap, kind="stable") == np.argsort(distance)).all():
            verdicts |= _extremes("closest", "farthest", distance, 0.08 * self.scale)
            if len(kind) > 2:
                verdicts["second_closest"] = _ranked(distance, 1, 0.08 * self.scale)
                verdicts["second_farthest"] = _ranked(-distance, 1, 0.08 * self.scale)
        if self.viewpoint is not None and not is_over.any():
            verdicts |= self._sides(offset[:, :2], self.centers[anchor, :2] - self.viewpoint[:2])
        return verdicts

    def to_any(self, kind: np.ndarray, anchors: np.ndarray) -> dict[str, Verdict]:
        """As `to_anchor`, for the relations that may hold to any of several like anchors: "on a table"."""
        each = [self.to_anchor(kind, anchor) for anchor in anchors]
        return {
            name: (np.any([one[name][0] for one in each], axis=0), np.all([one[name][1] for one in each], axis=0))
            for name in ("near", "against", "on", "supporting", "above", "below")
        }

    def between(self, kind: np.ndarray, first: int, second: int) -> dict[str, Verdict]:
        span = self.centers[second, :2] - self.centers[first, :2]
        along, aside = _ahead_and_left(self.centers[kind, :2] - self.centers[first, :2], span)
        length = np.linalg.norm(span) + 1e-6
        off_middle, aside = np.abs(along / length - 0.5), np.abs(aside) / length
        return {
            "between": ((off_middle < 0.35) & (aside < 0.2), (off_middle > 0.5) | (aside > 0.45)),
            "closer_than": (along < 0.3 * length, along > 0.7 * length),
        }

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
