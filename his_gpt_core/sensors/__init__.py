"""What a robot's sensors send, decoded without ROS."""
