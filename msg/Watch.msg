# A state that raises an Event of the kind "watch" whenever it comes to hold. This is no safety device.

string name
string condition  # in the query language, such as: lasting(on(objects("floor")), 60)
string person     # a name or an id; empty: anyone
diagnostic_msgs/KeyValue[] extras
