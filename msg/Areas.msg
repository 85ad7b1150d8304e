std_msgs/Header header
uint64 revision
Area[] areas

nav_msgs/MapMetaData info  # lays out the cells, as in nav_msgs/OccupancyGrid
int32[] cells              # each cell's area id, or -1

diagnostic_msgs/KeyValue[] extras
