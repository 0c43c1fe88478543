# One object of a scene, as an upright box in the frame of the enclosing header.

int32 NONE=-1

# An object keeps its id from scene to scene. NONE means that there is no such object: ignore the other fields.
int32 id -1

# Its most likely name, such as "chair".
string label

# From 0 to 1: the probability that the sentence means this object. 0 if it is not among the candidates.
float64 probability

# The centre and axes of the box. Its z points up, and its x runs along the longer horizontal side.
geometry_msgs/Pose pose

# Full lengths along the box's own axes, in metres.
geometry_msgs/Vector3 size
