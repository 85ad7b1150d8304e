# Error codes, also of the other services. A number never changes its meaning.
uint16 OK=0
uint16 BAD_REQUEST=100
uint16 EMPTY_QUESTION=101
uint16 OVER_LIMIT=102
uint16 NO_SCENE=200
uint16 NO_PERSON=201
uint16 UNKNOWN_PERSON=202
uint16 NO_ROBOT_POSE=203
uint16 NO_TRANSFORM=204
uint16 BAD_CLOUD=300
uint16 BAD_POSE=301
uint16 BAD_FILE=302
uint16 BUSY=400
uint16 TIMEOUT=401
uint16 CANCELLED=402
uint16 MODEL_UNAVAILABLE=403
uint16 INTERNAL=500

std_msgs/Header header  # when it was answered, and the fixed frame
uint16 error_code
string error_msg        # the cause, where error_code is not OK

string question
string text
string source  # what wrote the text: facts, planner, model or model+facts
string person_id
string conversation_id
string actor   # whom the plan and the route are for: person or robot

builtin_interfaces/Time last_seen  # the stamp of the person's last pose; zero where there is none
bool needs_clarification           # the text is a question back; reply in the same conversation
int32[] object_ids                 # ids of his/objects; the one that answers the question comes first
PlanStep[] plan
nav_msgs/Path route                # no poses where there is no route
geometry_msgs/PoseStamped goal     # an empty frame_id where there is no goal

diagnostic_msgs/KeyValue[] extras
