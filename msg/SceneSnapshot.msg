# Private, from the scene node to the agent node.
std_msgs/Header header
uint8[] data  # in the saved-map format, which carries its own version
diagnostic_msgs/KeyValue[] extras
