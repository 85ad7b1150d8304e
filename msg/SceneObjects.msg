std_msgs/Header header
uint64 revision
float64 floor_z
SceneObject[] objects
diagnostic_msgs/KeyValue[] extras
