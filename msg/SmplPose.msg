# One person at one moment: either SMPL parameters, or joints from any skeleton tracker. Metres and radians.

std_msgs/Header header  # when the sensor saw the person, and the frame of transl or joints
string person_id        # the tracker's id; may be empty where there is one person

string body_model        # smpl, smplh or smplx; empty: told from the length of body_pose
float64[] transl         # 3 values, as SMPL defines it: this is not the pelvis
float64[] global_orient  # 3 values, an axis-angle; empty where body_pose starts with it
float64[] body_pose      # axis-angles: 63, 69, 153 or 162 values, or 3 more with the global orientation
float64[] betas          # used only with a body model file

geometry_msgs/Point[] joints  # used instead of the parameters where not empty; NaN for a hidden joint
string[] joint_names          # one for each joint; empty: SMPL's 22, in order
float64[] confidences         # one for each joint, 0 to 1; empty: all are trusted

diagnostic_msgs/KeyValue[] extras
