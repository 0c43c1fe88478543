# How a scene differs from the one before it, by object id.

# The scene's frame and the stamp of its cloud.
std_msgs/Header header

# New, or back in sight.
int32[] added

int32[] moved

# Gone: the place was seen empty, or holds something else.
int32[] removed

# Out of sight. Such an object gets its id back when it shows again.
int32[] hidden
