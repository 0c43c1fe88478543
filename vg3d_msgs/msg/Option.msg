# One choice that a question offers.

# Replying with these words picks the object: "the red one".
string words

int32 id
