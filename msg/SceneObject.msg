int32 id            # stable, and never reused
string label        # the kind of thing; "object" where unsure
string name         # what a user calls this one, if anything
float32 confidence  # in the label, 0 to 1

geometry_msgs/Pose pose     # the centre and heading of an upright box around the object
geometry_msgs/Vector3 size  # the box's whole edges

diagnostic_msgs/KeyValue[] extras
