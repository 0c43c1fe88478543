"""The clouds and sizes that the operations are timed on."""

from dataclasses import dataclass

import numpy as np

from vg3d_core.synthetic.mesh import Mesh, block, join
from vg3d_core.synthetic.shapes import BUILDERS, build_shape

NEIGHBOURS = 16
_NOISE_M = 0.002


@dataclass(frozen=True)
class Workload:
    """`clouds` of `points` each. `centres` are sampled from each, and gather `nsample` points within `ball_m`."""

    clouds: int
    points: int
    centres: int
    ball_m: float
    nsample: int
    cluster_m: float
    channels: int

    def __str__(self) -> str:
        return f"{self.clouds} x {self.points:,}"

    def generate(self) -> np.ndarray:
        """(clouds, points, 3) float32 on the surfaces of single objects, or for more points, of furnished rooms."""
        random = np.random.default_rng(0)
        build = _furniture if self.points <= 2048 else _room
        clouds = [_scatter_on(build(random), self.points, random) for _ in range(self.clouds)]
        # Away from the origin, whose neighbourhood furthest_point_sample skips and its peers do not.
        return (np.stack(clouds) + 1).astype(np.float32)


WORKLOADS = {
    "objects": Workload(52, 1024, 256, ball_m=0.2, nsample=32, cluster_m=0.06, channels=64),
    "blocks": Workload(8, 8192, 1024, ball_m=0.3, nsample=32, cluster_m=0.12, channels=64),
    "room": Workload(1, 40_000, 2048, ball_m=0.2, nsample=64, cluster_m=0.06, channels=64),
    "million": Workload(1, 1_000_000, 16_384, ball_m=0.05, nsample=32, cluster_m=0.012, channels=16),
}


def _furniture(random: np.random.Generator) -> Mesh:
    size = random.uniform(0.4, 1.2, 3)
    return build_shape(random.choice(sorted(BUILDERS)), size, random).moved((0, 0, size[2] / 2))


def _room(random: np.random.Generator) -> Mesh:
    things = [
        _furniture(random).turned(random.uniform(0, np.pi)).moved((*random.uniform(0.7, 4.3, 2), 0)) for _ in range(16)
    ]
    return join([block((0, 0, 0), (5, 5, 2.5)), *things])


def _scatter_on(mesh: Mesh, count: int, random: np.random.Generator) -> np.ndarray:
    a, b, c = mesh.triangles.transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    triangles = mesh.triangles[random.choice(len(areas), count, p=areas / areas.sum())]
    on_surface = np.einsum("nc,nca->na", random.dirichlet(np.ones(3), count), triangles)
    return on_surface + random.normal(0, _NOISE_M, (count, 3))
