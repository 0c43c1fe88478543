"""What perception really makes of the training rooms: each layout is furnished, scanned and perceived."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from vg3d_core import team
from vg3d_core.datasets.referit import Row
from vg3d_core.grounder import Grounder
from vg3d_core.io.scene_file import load_scene, save_scene
from vg3d_core.scene import Cloud, Scene
from vg3d_core.synthetic.catalogue import Catalogue
from vg3d_core.synthetic.scans import room_scan

_MIN_POINTS = 2_000


def perceived_scenes(layouts: Sequence[Row], furniture: Path, seed: int, folder: Path) -> list[Scene]:
    """A scene for each layout, in its frame and without points. They are kept in `folder` for the next run."""
    catalogue, grounder = cache(partial(Catalogue, furniture)), Grounder()
    folder.mkdir(parents=True, exist_ok=True)

    def perceived(layout: Row) -> Scene:
        path = folder / f"{layout['scan_id']}_{seed}.scene"
        if not path.exists():
            random = np.random.default_rng([seed, *path.stem.encode()])
            scene = grounder.perceive(_rough_scan(layout, catalogue(), random), up=(0, 0, 1))
            save_scene(Scene([replace(obj, indices=obj.indices[:0], appearance=None) for obj in scene.objects]), path)
        return load_scene(path)

    return team.share_out(perceived, layouts, "perceived rooms")


def _rough_scan(layout: Row, catalogue: Catalogue, random: np.random.Generator) -> Cloud:
    """Rougher than the scans that the segmenter trained on, so that it errs about as often as on real ones."""
    while len((scan := room_scan(layout, catalogue, random)).xyz) < _MIN_POINTS:
        pass
    roughness = random.uniform(0.3, 1.2)
    dents = np.sin(scan.xyz @ random.normal(0, 14, (3, 6))) @ random.normal(0, 0.009 * roughness, (6, 3))
    stains = np.sin(scan.xyz @ random.normal(0, 5, (3, 6))) @ random.normal(0, 0.09 * roughness, (6, 1))
    rgb = scan.rgb * np.exp(stains + random.normal(0, 0.05 * roughness, 3))
    return Cloud(scan.xyz + dents, rgb.clip(0, 255).astype(np.uint8))
