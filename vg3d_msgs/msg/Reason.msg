# Words of a sentence, and the object that they matched.

string words

# "target", "anchor" or "destination".
string role

int32 id
