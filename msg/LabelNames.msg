# What the values of a cloud's label field mean, or those of its instance field where it has no label field.
int32[] values
string[] names
diagnostic_msgs/KeyValue[] extras
