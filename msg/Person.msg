string person_id
bool present  # seen just now
builtin_interfaces/Time last_seen

geometry_msgs/Pose pose       # on the floor, with x the way the person faces
geometry_msgs/Point[] joints  # SMPL's 22
string posture
string[] activities

int32 support_id -1  # what the person sits or lies on; -1 for none
int32 focus_id -1    # what the person looks at; -1 for none
int32[] contact_ids

diagnostic_msgs/KeyValue[] extras
