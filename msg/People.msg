std_msgs/Header header
Person[] people
diagnostic_msgs/KeyValue[] extras
