# A change in what a person does. This is no safety device: events can be late, missing or wrong.

string APPEARED=appeared
string LEFT=left
string SAT_DOWN=sat_down
string STOOD_UP=stood_up
string LAY_DOWN=lay_down
string LYING_ON_FLOOR=lying_on_floor
string ACTIVITY=activity
string FELL=fell
string LAST_SEEN_FALLING=last_seen_falling
string LAST_SEEN_ON_FLOOR=last_seen_on_floor
string HELP_REQUESTED=help_requested
string WATCH=watch

std_msgs/Header header  # when it happened, on the poses' clock
string kind
string person_id
int32 object_id -1      # -1 for none
string text
diagnostic_msgs/KeyValue[] extras
