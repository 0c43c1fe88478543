from vg3d_core.parameters.grounding import GroundingParameters  # noqa: F401
