# What a sentence means in a scene. The reply of GroundObject.srv has the same fields.

# The sentence that this answers.
string sentence

# The request could not be answered, for instance because the sentence is empty.
uint8 ERROR=0
# One object fits, or all that the sentence asks for. Act on the target only with this status.
uint8 FOUND=1
# Several objects fit about equally well.
uint8 AMBIGUOUS=2
# Nothing in the scene fits.
uint8 NOT_FOUND=3
# No cloud has arrived, the latest one could not be used, or it is too old.
uint8 NO_SCENE=4
uint8 status

# The answer, or the reason why there is none, for a person.
string message

# The frame of every pose below, and the stamp of the cloud that the answer rests on.
std_msgs/Header header

# The best candidate when FOUND or AMBIGUOUS. Otherwise its id is NONE.
GroundedObject target

# The objects that the sentence may mean, best first.
GroundedObject[] candidates

# The other objects that the sentence leans on: the desk in "the chair next to the desk".
GroundedObject[] anchors

# Where a command sends the target: the shelf in "put the mug on the shelf". Its id is NONE unless the status is
# FOUND and the destination is clear too.
GroundedObject destination

# Every object to act on when FOUND: the target, then the others for "all the mugs". Otherwise empty.
GroundedObject[] targets

# What to ask the speaker when AMBIGUOUS, such as "The red one or the blue one?", and its choices. May be empty.
string question
Option[] options

# Give this as reply_to, with the speaker's reply as the sentence. 0 when there is nothing to reply to.
uint32 question_id

# Which part failed when NOT_FOUND: "request", "kind", "color", "anchor", "description", "declined" or "changed".
string failure

# Which words matched which object.
Reason[] reasons
