"""The fusion node's parameters."""

import math
from dataclasses import dataclass, fields

from vg3d_core.errors import InputError
from vg3d_core.fusion import MapSettings
from vg3d_core.parameters import RELIABILITIES, Parameters, parameter

_MAP = MapSettings()


@dataclass(frozen=True)
class FusionParameters(Parameters):
    cloud_topics: tuple[str, ...] = parameter(
        ("",), "PointCloud2 topics, one for each sensor. With none here or in depth_topics, the topic 'points'."
    )
    depth_topics: tuple[str, ...] = parameter(("",), "Depth image topics, one for each camera.")
    camera_info_topics: tuple[str, ...] = parameter(("",), "The CameraInfo topic of each depth topic.")
    color_topics: tuple[str, ...] = parameter(("",), "The colour image topic that each depth topic is registered to.")
    reliability: str = parameter("auto", "Of the subscriptions. auto matches the publishers.", choices=RELIABILITIES)
    image_slop_sec: float = parameter(0.02, "How far the stamps of a depth and a colour image may differ.", 0.001, 10)
    sensor_slop_sec: float = parameter(0.1, "How far the stamps of different sensors may differ.", 0.001, 10)
    working_frame: str = parameter(
        "base_link", "The map's frame. Empty: the first sensor's own frame, and each update replaces the map."
    )
    tf_timeout_sec: float = parameter(1.0, "How long a reading waits for the transform at its stamp.", maximum=60)
    max_rate_hz: float = parameter(15.0, "How often the map is updated at most. Other readings are dropped.", 0.1)
    publish_rate_hz: float = parameter(2.0, "How often the map is published while it is being updated.", 0.1, 100)

    voxel_size_m: float = parameter(_MAP.voxel_size_m, "The finest voxel. Far surfaces get 2, 4, ... times this.")
    depth_tolerance_m: float = parameter(
        _MAP.depth_tolerance_m, "How far two readings of a surface at 1 m may differ. Raise it for a noisy sensor."
    )
    min_range_m: float = parameter(_MAP.min_range_m, "Points nearer to their sensor are left out.")
    max_range_m: float = parameter(_MAP.max_range_m, "Points farther from their sensor are left out.")
    workspace_min_m: tuple[float, ...] = parameter(
        tuple(_MAP.workspace_min_m), "The lowest x, y and z that the map holds, in the working frame.", -math.inf
    )
    workspace_max_m: tuple[float, ...] = parameter(
        tuple(_MAP.workspace_max_m), "The highest x, y and z that the map holds, in the working frame.", -math.inf
    )
    max_voxels: int = parameter(_MAP.max_voxels, "Beyond this many, the oldest voxels are thinned and then dropped.")
    max_views: int = parameter(_MAP.max_views, "How many camera views are published with the map.")
    memory_sec: float = parameter(_MAP.memory_sec, "How long something that is no longer seen stays. 0: no limit.")

    def __post_init__(self) -> None:
        super().__post_init__()
        cameras = len(self.depth_topics)
        if len(self.camera_info_topics) != cameras or len(self.color_topics) not in (0, cameras):
            raise InputError(
                f"The parameter depth_topics has {cameras} topics. camera_info_topics needs as many, "
                "and color_topics as many or none."
            )
        if not cameras and not self.cloud_topics:
            object.__setattr__(self, "cloud_topics", ("points",))
        seen = set()
        for name in ("cloud_topics", "depth_topics", "color_topics"):
            for topic in getattr(self, name):
                if topic in seen:
                    raise InputError(f"The topic '{topic}' is given twice, the second time in the parameter {name}.")
                seen.add(topic)
        self.map_settings()

    @property
    def sensor_topics(self) -> tuple[str, ...]:
        """The topics whose messages are grouped by their stamps."""
        return (*self.cloud_topics, *self.depth_topics, *self.color_topics)

    def map_settings(self) -> MapSettings:
        return MapSettings(**{spec.name: getattr(self, spec.name) for spec in fields(MapSettings)})
