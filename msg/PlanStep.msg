string action
int32 object_id -1  # an id of his/objects; -1 for none
string text         # the step as a sentence
diagnostic_msgs/KeyValue[] extras
