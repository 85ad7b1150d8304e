int32 id      # holds for this revision of the map only
string label  # the proposed kind of room; empty where the furniture does not tell
string name   # what a user calls it, if anything

geometry_msgs/Point anchor  # a spot of open floor well inside

diagnostic_msgs/KeyValue[] extras
